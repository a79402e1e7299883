/* What the settings know of each type of linear operator: its name, its own settings, its children and its properties.
 * Each type states these in its own file, and the registry lists the types. */
#ifndef LAMINA_CONFIG_SCHEMA_H
#define LAMINA_CONFIG_SCHEMA_H

#include "config/setting.h"

/* Where a type may be named. */
typedef enum Role { ROLE_METHOD = 1, ROLE_PC = 2, ROLE_COARSE = 4 /* only as multigrid's coarse solver */ } Role;

typedef enum Property {
    /* A tree has each of these if any of its operators does. */
    PROPERTY_NONSYMMETRIC = 1 << 0, /* even for a symmetric matrix */
    PROPERTY_NONLINEAR = 1 << 1,    /* an inner iteration */
    PROPERTY_NEEDS_HOST = 1 << 2,   /* applying it waits for the device, so no launches may run ahead of it */
    PROPERTY_STRONG = 1 << 3,       /* factors or levels, which bring progress soon or never */
    PROPERTY_KEEPS_UNITS = 1 << 4,  /* it does worse on a symmetric matrix that has been equilibrated */
    PROPERTY_TAKES_NEAR_NULLSPACE = 1 << 5,
    PROPERTY_TAKES_FIELDS = 1 << 6,
    PROPERTY_TAKES_PETSC_OPTIONS = 1 << 7,
    PROPERTY_TAKES_GRADIENT = 1 << 8,
    PROPERTY_COMPLETE_FACTORS = 1 << 9,
    PROPERTY_INCOMPLETE_FACTORS = 1 << 10,
    PROPERTIES_OF_TREES = (1 << 11) - 1,

    PROPERTY_DIAGONAL = 1 << 11,       /* a method's own kernels apply it */
    PROPERTY_LOWERS_ERROR = 1 << 12,   /* about as it does the residual */
    PROPERTY_NEEDS_SYMMETRY = 1 << 13, /* a method, of its preconditioner; the rest are of methods too */
    PROPERTY_NEEDS_DIAGONAL = 1 << 14,
    PROPERTY_TAKES_NO_PC = 1 << 15,
    PROPERTY_LEAST_SQUARES = 1 << 16, /* it takes a rectangular matrix */
    PROPERTY_UNCONJUGATED = 1 << 17   /* it needs A = A^T of a complex matrix; or, as a preconditioner, keeps that */
} Property;

enum { MAX_NUMBERED_CHILDREN = 16 };

typedef struct ChildSlot {
    const char *name;    /* or "0", for children that are numbered */
    const char *initial; /* its `pc` */
    Role more_roles;
} ChildSlot;

typedef struct OpSchema {
    const char *name;
    unsigned roles;
    unsigned properties;
    const Setting *const *settings; /* with keys from the node, and NULL after the last; or NULL */
    const ChildSlot *children;      /* likewise, until one has no name */
    /* Optional: the properties that follow from its settings. */
    unsigned (*properties_of)(const OpSpec *node);
} OpSchema;

/* NULL past the last. The registry defines it. */
const OpSchema *registry_schema(size_t index);

/* NULL unless a type has this name, in any case, and one of these roles. */
const OpSchema *schema_find(const char *name, unsigned roles);

/* Of a node's `method` and of its `pc`; NULL where that is absent. */
const OpSchema *schema_of_method(const OpSpec *node);
const OpSchema *schema_of_pc(const OpSpec *node);

/* The slot that a child's name belongs to, or NULL. */
const ChildSlot *schema_slot(const OpSchema *schema, const char *name);

/* The child of a node's preconditioner, with its default `pc` if it has none and its method takes one. */
OpSpec schema_child(const OpSpec *node, const char *name);

/* Those of a node's `pc` itself, and the PROPERTIES_OF_TREES of all below it. */
unsigned schema_pc_properties(const OpSpec *node);
/* Those of its `method`, or 0. */
unsigned schema_method_properties(const OpSpec *node);

static inline bool schema_tree_has(const OpSpec *node, Property property) {
    return ((schema_method_properties(node) | schema_pc_properties(node)) & property) != 0;
}

bool schema_has_setting(const OpSchema *schema, const char *key);

/* Removes a node's own settings that belong to neither its method nor its preconditioner. */
void schema_prune(OpSpec *node);

/* The names in these roles, as "a|b|c", appended to `text`. */
void schema_list_names(unsigned roles, char *text, size_t size);

#endif
