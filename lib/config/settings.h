/* The settings table. A new setting is a member of Config and a row in settings.c, or a row in an operator's own file;
 * a new kind of value is a SettingType in setting.c. Flags, variables, JSON and help follow from the rows. */
#ifndef LAMINA_CONFIG_SETTINGS_H
#define LAMINA_CONFIG_SETTINGS_H

#include "config/config.h"

/* Those of Config and of the tree's top node. NULL past the table's end. */
const Setting *setting_at(size_t index);

/* Those of a node below the top. */
const Setting *nested_setting_at(size_t index);

/* Defined with the reading of JSON. */
extern const SettingType dispatch_type;

#endif
