#include "commands/interrupt.h"
#include "help.h"
#include "parse.h"
#include "run.h"
#include "terminal/launcher.h"

#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv) {
    Options options;
    lamina_status status = options_parse(&options, argc, argv);
    if (status == LAMINA_OK && options.given[FLAG_HELP] != NULL) {
        if (launcher_is_first())
            help_print(options.command, options.given[FLAG_HELP_ALL] != NULL);
    } else if (status == LAMINA_OK && options.given[FLAG_VERSION] != NULL) {
        if (launcher_is_first())
            (void)puts("lamina " LAMINA_VERSION);
    } else {
        /* `lamina solve | head` must not lose x, and a limit on file size is an error to report and clean up after. */
        (void)signal(SIGPIPE, SIG_IGN);
        (void)signal(SIGXFSZ, SIG_IGN);
        if (status == LAMINA_OK && options.given[FLAG_CHECKPOINT] != NULL)
            interrupt_hold();
        status = run_program(&options, status);
    }
    options_destroy(&options);
    return (int)status;
}
