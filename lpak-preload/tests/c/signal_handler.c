#include "check.h"
#include <sys/time.h>

static volatile sig_atomic_t handled;

static void on_alarm(int signal) {
    int saved = errno;
    CHECK(signal == SIGALRM && is_hello(open(HELLO, O_RDONLY)));
    handled++;
    errno = saved;
}

int main(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 400}, {0, 400}}, NULL);
    while (handled < 500) {
        int fd = open(HELLO, O_RDONLY);
        CHECK(reads(fd, "hello ") && holds(dup(fd), "world\n") && close(fd) == 0 && closedir(opendir("assets")) == 0);
    }
}
