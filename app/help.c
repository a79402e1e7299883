#include "help.h"

#include "commands/list.h"
#include "session/entries.h"

#include <stdio.h>
#include <string.h>

static const char matrix_help[] =
    "MATRIX is a Matrix Market, .npz, .mat, hypre IJ, Abaqus, triplet, Harwell-Boeing or\n"
    "PETSc file; a NAME.tar.gz of the SuiteSparse collection; - for standard input;\n"
    "or a model problem:\n"
    "  gen:NAME:M   on an M^3 grid: poisson7, poisson27, diffusion7, diffusion27,\n"
    "               anisotropic, jumps, elasticity, convection, darcy\n"
    "  gen:NAME:N   with about N rows: geometric, shuffled, powerlaw\n";

static const char status_help[] = "Exit status: 0 done, 1 not converged, 2 bad usage or input,\n"
                                  "3 a device, memory or an output file is unavailable.\n";

static void print_entry(FILE *out, const char *flag, const char *value, const char *meaning) {
    enum { TERM_WIDTH = 22 };
    const Line term = format_line("%s %s", flag, value);
    const bool is_long = strlen(term.text) > TERM_WIDTH;
    if (is_long)
        (void)fprintf(out, "  %s\n", term.text);
    (void)fprintf(out, "  %-*s %s\n", TERM_WIDTH, is_long ? "" : term.text, meaning);
}

static void print_overview(void) {
    (void)printf("Lamina solves A x = b for a sparse A, on one core or on a cluster of GPUs.\n\n"
                 "Usage: [mpirun -n RANKS] lamina COMMAND [MATRIX] [OPTIONS]\n\nCommands:\n");
    for (size_t i = 0; command_at(i) != NULL; i++)
        (void)printf("  %-10s %s\n", command_at(i)->name, command_at(i)->summary);
    (void)printf("\n%s\nExample: mpirun -n 8 lamina solve A.mtx -b b.mtx -o x.mtx\n"
                 "For a command's options: lamina COMMAND --help\n\n%s",
                 matrix_help, status_help);
}

static void print_flag(const Flag *flag) {
    const Line letter = flag->letter != 0 ? format_line("-%c, ", flag->letter) : (Line){""};
    print_entry(stdout, format_line("%s--%s", letter.text, flag->name).text, flag->value != NULL ? flag->value : "",
                flag->help);
}

static void print_settings(void) {
    (void)printf("\nSettings, with their defaults. Each is also a variable, such as LAMINA_TILE_SIZE.\n"
                 "Later wins: --preset, --config, variables, flags. BYTES is like 4096, 512MB or 1.5GiB.\n");
    entries_of_settings(stdout, print_entry);
    (void)printf("\nNested settings:\n%s", nested_settings_help);
    entries_of_children(stdout, print_entry);
}

void help_print(const Command *command, bool all) {
    if (command == NULL) {
        print_overview();
        return;
    }
    (void)printf("Usage: [mpirun -n RANKS] lamina %s%s%s [OPTIONS]\n\n%s\n", command->name,
                 command->takes_matrix ? " MATRIX" : "", command->takes_target ? " OUT" : "", command->description);
    if (command->takes_matrix)
        (void)printf("\n%s", matrix_help);
    (void)printf("\nOptions:\n");
    for (int id = 0; id < FLAG_COUNT; id++)
        if (command_takes(command, (FlagId)id) &&
            (all || command->usual_flags == 0 || (command->usual_flags & FLAG_BIT(id)) != 0))
            print_flag(&flags[id]);
    for (const char *const *key = command->usual_settings; !all && key != NULL && *key != NULL; key++)
        entry_of_setting(stdout, print_entry, *key);
    if (command->takes_settings && all)
        print_settings();
    else if (command->takes_settings)
        (void)printf("\nFor every option and setting: lamina %s --help-all\n", command->name);
}
