#include "check.h"
#include <sys/time.h>

static volatile sig_atomic_t handled;

static void arm(void) { setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100 + handled}}, NULL); }

static void on_alarm(int signal) {
    int saved = errno;
    pid_t child = fork();
    if (child == 0) _exit(!is_hello(open(HELLO, O_RDONLY)));
    CHECK(succeeds(child));
    handled++;
    arm();
    errno = saved;
}

int main(void) {
    signal(SIGALRM, on_alarm);
    for (arm(); handled < 200;) {
        int fd = open(HELLO, O_RDONLY);
        CHECK(reads(fd, "hello ") && holds(dup(fd), "world\n") && close(fd) == 0);
    }
    _exit(0);
}
