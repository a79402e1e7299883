#include "commands/interrupt.h"

#include "common/common.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static const int signals[] = {SIGUSR1, SIGTERM};

static atomic_bool has_come; /* a library may have started a thread before main(), and the handler can run there */

static void note(int signal) {
    (void)signal;
    has_come = true;
}

static void install(int masking) {
    sigset_t set;
    (void)sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        (void)sigaddset(&set, signals[i]);
        (void)sigaction(signals[i], &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART}, NULL);
    }
    (void)pthread_sigmask(masking, &set, NULL);
}

void interrupt_hold(void) {
    install(SIG_BLOCK);
}

void interrupt_listen(void) {
    install(SIG_UNBLOCK);
}

bool interrupt_has_come(void *unused) {
    (void)unused;
    return has_come;
}
