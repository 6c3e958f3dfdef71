/* Children get the tree, the working directory and open files, whatever environment they are given. */
#include "check.h"

static char *const nothing[] = {NULL};

static int spawns(const char *path, char *const arguments[], const posix_spawn_file_actions_t *actions) {
    pid_t child;
    return posix_spawn(&child, path, actions, NULL, arguments, nothing) == 0 && succeeds(child);
}

int main(void) {
    CHECK(chdir("assets/sub") == 0 && open("../hello.txt", O_RDONLY) == 3 && reads(3, "hello "));
    CHECK(spawns("/bin/sh", (char *[]){"sh", "-ec", "test -f big.bin; read rest <&3; test $rest = world", NULL}, NULL));
    CHECK(lseek(3, 0, SEEK_CUR) == HELLO_SIZE);

    posix_spawn_file_actions_t actions;
    CHECK(!posix_spawn_file_actions_init(&actions) && !posix_spawn_file_actions_addchdir_np(&actions, "deep"));
    CHECK(!posix_spawn_file_actions_addopen(&actions, 0, "../../hello.txt", O_RDONLY, 0));
    CHECK(spawns("/bin/sh", (char *[]){"sh", "-ec", "test -f wide.txt; read a b; test $b = world", NULL}, &actions));

    CHECK(spawns("../../bin/test", (char *[]){"test", "-f", "big.bin", NULL}, NULL));
    CHECK(spawns("../run.sh", (char *[]){"run.sh", "big.bin", NULL}, NULL));
    FAILS(execl("../hello.txt", "hello", NULL), EACCES);

    CHECK(clearenv() == 0 && has_line(popen("/bin/cat ../hello.txt", "r"), HELLO_TEXT));
    CHECK(clearenv() == 0 && setenv("PATH", "/none:../../bin", 1) == 0);
    CHECK(execlp("test", "test", "(", "-f", "big.bin", "-a", "-d", "deep", ")", NULL) == 0);
}
