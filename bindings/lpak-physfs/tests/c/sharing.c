/* A mounted handle is shared with a forked child, and a mounted io with threads. */
#include "check.h"
#include "own_kinds.h"
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *keep_reading(void *unused) {
    for (int round = 0; round < 20000; round++) CHECK(holds("d/x", "old") && holds("d/gone", "gone"));
    return unused;
}

static PHYSFS_sint64 read_and_call_in(PHYSFS_Io *io, void *out, PHYSFS_uint64 size) {
    CHECK(!PHYSFS_getWriteDir());
    return memory_read(io, out, size);
}

int main(void) {
    int status;
    alarm(100);
    CHECK(PHYSFS_init(NULL) && PHYSFS_registerArchiver(&TOY) && PHYSFS_mount(".", "here", 0));
    CHECK(PHYSFS_mountHandle(PHYSFS_openRead("here/two.zip"), "handle", NULL, 0));
    pid_t child = fork();
    keep_reading(NULL);
    if (child == 0) return 0;
    CHECK(wait(&status) == child && status == 0 && PHYSFS_unmount("handle"));

    size_t size;
    pthread_t other;
    char *bytes = load("two.zip", &size);
    PHYSFS_Io *io = memory_io(bytes, size);
    io->read = read_and_call_in;
    CHECK(PHYSFS_mountIo(io, "io", NULL, 0) && pthread_create(&other, NULL, keep_reading, NULL) == 0);
    keep_reading(NULL);
    CHECK(pthread_join(other, NULL) == 0);
}
