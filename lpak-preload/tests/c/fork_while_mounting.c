#include "check.h"
#include <lpak.h>

static void mount_and_unmount(void) {
    uint64_t id;
    CHECK(lpak_mount(NULL, "mod.zip", NULL, &id) == LPAK_OK && lpak_unmount(NULL, id) == LPAK_OK);
}

static void *keep_mounting(void *unused) {
    for (;;) mount_and_unmount();
    return unused;
}

int main(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_mounting, NULL) == 0);
    for (int i = 0; i < 100; i++) {
        pid_t child = fork();
        if (child == 0) mount_and_unmount(), _exit(!is_hello(open(HELLO, O_RDONLY)));
        CHECK(succeeds(child));
    }
    _exit(0);
}
