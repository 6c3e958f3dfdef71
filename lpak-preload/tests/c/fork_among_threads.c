#include "check.h"

static void use_files(void) {
    int fd = open(HELLO, O_RDONLY);
    CHECK(reads(fd, "hello ") && holds(dup(fd), "world\n") && close(fd) == 0 && closedir(opendir("assets/sub")) == 0);
}

static void *keep_using_files(void *unused) {
    for (;;) use_files();
    return unused;
}

int main(void) {
    pthread_t thread;
    for (int i = 0; i < 3; i++) CHECK(pthread_create(&thread, NULL, keep_using_files, NULL) == 0);
    for (int i = 0; i < 100; i++) {
        pid_t child = fork();
        if (child == 0) use_files(), _exit(0);
        CHECK(succeeds(child));
    }
    _exit(0);
}
