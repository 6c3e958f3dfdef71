/* Calls that only some versions of glibc have. Each is tried if it is there. */
#include "check.h"
#include <gnu/libc-version.h>

typedef int Spawn(int *, const char *, const posix_spawn_file_actions_t *, const void *, char *const[], char *const[]);
typedef int Open(int, const char *, const void *, size_t);

static void *since(int release, const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    CHECK((found != NULL) == (atoi(gnu_get_libc_version() + strlen("2.")) >= release));
    return found;
}

static int open_by_number(int folder, const char *path, const void *how, size_t size) {
    return syscall(SYS_openat2, folder, path, how, size);
}

static void check_opening(Open *open2) {
    unsigned long plain[3] = {O_RDONLY}, stray_mode[3] = {O_RDONLY, 0644}, longer[4] = {O_RDONLY, 0, 0, 1};
    CHECK(is_hello(open2(AT_FDCWD, HELLO, plain, sizeof plain)));
    FAILS(open2(AT_FDCWD, "assets/none", plain, sizeof plain), ENOENT);
    FAILS(open2(AT_FDCWD, HELLO, plain, 8), EINVAL);
    FAILS(open2(AT_FDCWD, HELLO, stray_mode, sizeof stray_mode), EINVAL);
    FAILS(open2(AT_FDCWD, HELLO, longer, sizeof longer), E2BIG);
    FAILS(open2(AT_FDCWD, HELLO, NULL, sizeof plain), EFAULT);
}

static void check_spawning(Spawn *spawn, const char *program, char *const arguments[]) {
    int child, status;
    CHECK(spawn(&child, program, NULL, NULL, arguments, (char *[]){NULL}) == 0 && wait(&status) > 0 && status == 0);
}

int main(void) {
    Open *open2 = since(43, "openat2");
    Spawn *by_path = since(39, "pidfd_spawn"), *by_search = since(39, "pidfd_spawnp");
    since(38, "__isoc23_fwscanf");
    since(34, "closefrom");
    since(33, "stat64");
    check_opening(open_by_number);
    if (open2) check_opening(open2);
    if (by_path) check_spawning(by_path, "assets/run.sh", (char *[]){"run.sh", HELLO, NULL});
    if (by_search) check_spawning(by_search, "test", (char *[]){"test", "-f", HELLO, NULL});
}
