/* A save is whole after the mishap that the argument names. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIECE = 1000, PIECES = 300 };

/* Ignores failures, as a careless game would. */
static lpak_output *written(char letter) {
    char piece[PIECE];
    lpak_output *out = lpak_begin_save(NULL, "saves/slot");
    CHECK(out);
    memset(piece, letter, PIECE);
    for (int i = 0; i < PIECES; i++) lpak_output_write(out, piece, PIECE);
    return out;
}

static char letter_of_whole_save(void) {
    lpak_bytes bytes;
    CHECK(lpak_read(NULL, "saves/slot", &bytes) == LPAK_OK && bytes.size == PIECE * PIECES);
    const char *data = (const char *)bytes.data;
    char letter = data[0];
    CHECK(!memcmp(data, data + 1, bytes.size - 1));
    lpak_release(&bytes);
    return letter;
}

static int status_of(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

/* In the first round the kill comes before the finish, and in the others it races with it. */
static void kills(void) {
    for (int round = 0; round < 40; round++) {
        int ready[2];
        char old = letter_of_whole_save(), next = old + 1, byte;
        CHECK(pipe(ready) == 0);
        pid_t child = fork();
        if (child == 0) {
            lpak_output *out = written(next);
            CHECK(write(ready[1], "!", 1) == 1);
            if (round > 0) lpak_finish(out);
            for (;;) pause();
        }
        CHECK(child > 0 && close(ready[1]) == 0 && read(ready[0], &byte, 1) == 1 && close(ready[0]) == 0);
        for (int i = 0; i < round; i++) letter_of_whole_save();
        CHECK(kill(child, SIGKILL) == 0 && WIFSIGNALED(status_of(child)));
        char now = letter_of_whole_save();
        CHECK(now == old || (round > 0 && now == next));
    }
    /* The first save in a home that is newly set sweeps what the dead left. */
    CHECK(lpak_set_home(NULL, "./home", 0) == LPAK_OK && lpak_finish(written('z')) == LPAK_OK);
}

static void rivals(void) {
    pid_t child = fork();
    CHECK(child >= 0);
    for (int round = 0; round < 40; round++) {
        CHECK(lpak_finish(written(child ? 'p' : 'c')) == LPAK_OK);
        CHECK(strchr("pc", letter_of_whole_save()));
    }
    if (child == 0) exit(0);
    CHECK(status_of(child) == 0);
}

static void forked(void) {
    lpak_output *out = written('f');
    pid_t child = fork();
    if (child == 0) lpak_abandon(out), exit(0);
    CHECK(status_of(child) == 0 && lpak_finish(out) == LPAK_OK && letter_of_whole_save() == 'f');
}

/* Room comes back before the finish, which must still fail. */
static void size_limit(void) {
    struct rlimit usual, small;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    small = usual;
    small.rlim_cur = 100000;
    CHECK(setrlimit(RLIMIT_FSIZE, &small) == 0);
    lpak_output *out = written('b');
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    FAILS(lpak_finish(out), LPAK_IO, "saves/slot");

    /* Only the last byte, which is still in the buffer, does not fit. */
    small.rlim_cur = PIECE * PIECES - 1;
    CHECK(setrlimit(RLIMIT_FSIZE, &small) == 0);
    FAILS(lpak_finish(written('b')), LPAK_IO, "saves/slot");
    CHECK(letter_of_whole_save() == 'A');
}

/* Home has room for one save and a half. */
static void full_disk(void) {
    FAILS(lpak_finish(written('b')), LPAK_IO, "No space");
    CHECK(letter_of_whole_save() == 'A' && lpak_save(NULL, "small", "fits again", 10) == LPAK_OK);
}

int main(int count, char **arguments) {
    CHECK(count == 2 && lpak_set_home(NULL, "./home", 0) == LPAK_OK && lpak_finish(written('A')) == LPAK_OK);
    if (!strcmp(arguments[1], "kills")) kills();
    else if (!strcmp(arguments[1], "rivals")) rivals();
    else if (!strcmp(arguments[1], "forked")) forked();
    else if (!strcmp(arguments[1], "size-limit")) size_limit();
    else if (!strcmp(arguments[1], "full-disk")) full_disk();
    else return 2;
    return 0;
}
