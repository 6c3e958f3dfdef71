#include "check.h"
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static PHYSFS_File *buffered(PHYSFS_File *file, const char *text) {
    CHECK(file && PHYSFS_setBuffer(file, 100) && PHYSFS_writeBytes(file, text, strlen(text)) == (PHYSFS_sint64)strlen(text));
    return file;
}

static void killed(void) {
    int status;
    if (fork() == 0) {
        CHECK(PHYSFS_flush(buffered(PHYSFS_openWrite("killed"), "flushed")));
        raise(SIGKILL);
    }
    CHECK(wait(&status) > 0 && WIFSIGNALED(status) && holds("killed", "flushed"));
}

static void second_writer(void) {
    PHYSFS_File *first = buffered(PHYSFS_openAppend("log"), "one ");
    CHECK(PHYSFS_flush(first) && PHYSFS_close(buffered(PHYSFS_openAppend("log"), "two ")));
    CHECK(PHYSFS_close(first) && holds("log", "one two "));
}

/* A file that cannot be finished stays open, and loses nothing once there is room. */
static void no_room(void) {
    struct rlimit usual, small;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    small = usual, small.rlim_cur = 4;
    PHYSFS_File *file = buffered(PHYSFS_openWrite("slot"), "a whole save");
    CHECK(setrlimit(RLIMIT_FSIZE, &small) == 0 && !PHYSFS_close(file) && !PHYSFS_deinit());
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0 && PHYSFS_close(file) && holds("slot", "a whole save"));

    CHECK(symlink("/dev/full", "out/full") == 0);
    PHYSFS_permitSymbolicLinks(1);
    file = PHYSFS_openWrite("full");
    FAILS(PHYSFS_writeBytes(file, "x", 1) != -1, NO_SPACE);
    CHECK(PHYSFS_close(file));
}

int main(void) {
    CHECK(PHYSFS_init(NULL) && PHYSFS_setWriteDir("out") && PHYSFS_mount("out", NULL, 0));
    killed();
    second_writer();
    no_room();

    size_t size;
    buffered(PHYSFS_openWrite("left open"), "kept");
    CHECK(PHYSFS_deinit());
    CHECK(!memcmp(load("out/left open", &size), "kept", 4) && size == 4);
}
