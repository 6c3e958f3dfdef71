/* A save keeps its old bytes on disk until the new ones are whole, and the game sees only the new. */
#include "check.h"
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static PHYSFS_File *begin(const char *name, const char *text) {
    PHYSFS_File *file = PHYSFS_openWrite(name);
    CHECK(file && PHYSFS_writeBytes(file, text, strlen(text)) == (PHYSFS_sint64)strlen(text));
    return file;
}

static int disk_has(const char *path, const char *text) {
    size_t size;
    char *bytes = load(path, &size);
    int is_same = size == strlen(text) && !memcmp(bytes, text, size);
    free(bytes);
    return is_same;
}

static int in_child(void) {
    pid_t child = fork();
    CHECK(child >= 0 && (child == 0 || waitpid(child, NULL, 0) == child));
    return child == 0;
}

static void what_the_game_sees(void) {
    char bytes[9];
    PHYSFS_Stat status;
    PHYSFS_File *earlier = PHYSFS_openRead("save"), *file = begin("save", "new");
    CHECK(disk_has("out/save", "old bytes") && holds("save", "new") && is_list(PHYSFS_enumerateFiles(""), "save "));
    CHECK(PHYSFS_stat("save", &status) && status.filesize == 3 && PHYSFS_readBytes(earlier, bytes, 9) == 3);
    CHECK(PHYSFS_flush(file) && disk_has("out/save", "new") && PHYSFS_writeBytes(file, "er", 2) == 2);
    CHECK(PHYSFS_close(file) && disk_has("out/save", "newer") && PHYSFS_readBytes(earlier, bytes, 9) == 2);
    CHECK(PHYSFS_close(earlier));
}

static void killed_or_ended(void) {
    if (in_child()) begin("save", "half"), raise(SIGKILL);
    CHECK(disk_has("out/save", "old bytes"));
    if (in_child()) begin("save", "at exit"), exit(0);
    CHECK(disk_has("out/save", "at exit"));
    PHYSFS_File *file = begin("save", "half");
    if (in_child()) exit(0);
    CHECK(disk_has("out/save", "at exit") && PHYSFS_close(file));
}

static void second_writer(void) {
    PHYSFS_File *file = begin("save", "the last");
    CHECK(system("echo other > out/new && mv out/new out/save") == 0);
    CHECK(PHYSFS_close(file) && disk_has("out/save", "the last"));
}

static void no_room(void) {
    struct rlimit usual, small;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    small = usual, small.rlim_cur = 4;
    for (int retries = 0; retries < 2; retries++) {
        PHYSFS_File *file = PHYSFS_openWrite("save");
        CHECK(setrlimit(RLIMIT_FSIZE, &small) == 0 && PHYSFS_writeBytes(file, "level 4", 7) == 4);
        CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0 && PHYSFS_writeBytes(file, retries ? "l 4" : "end", 3) == 3);
        CHECK(PHYSFS_close(file) && disk_has("out/save", retries ? "level 4" : "old bytes"));
    }
}

static void removed_or_renamed(void) {
    PHYSFS_File *file = begin("save", "gone");
    CHECK(PHYSFS_delete("save") && PHYSFS_close(file) && !PHYSFS_exists("save"));
    CHECK(PHYSFS_close(begin("draft", "stale")));
    file = begin("draft", "moved");
    CHECK(rename("out/draft", "out/save") == 0 && PHYSFS_close(file) && holds("save", "moved") && !PHYSFS_exists("draft"));
}

static void through_a_link(void) {
    struct stat status;
    PHYSFS_permitSymbolicLinks(1);
    CHECK(symlink("save", "out/link") == 0 && chmod("out/save", 0640) == 0 && PHYSFS_close(begin("link", "linked")));
    CHECK(disk_has("out/save", "linked") && stat("out/save", &status) == 0 && (status.st_mode & 0777) == 0640);
}

int main(void) {
    void (*cases[])(void) = {what_the_game_sees, killed_or_ended, second_writer, no_room, removed_or_renamed, through_a_link};
    CHECK(PHYSFS_init(NULL) && PHYSFS_setWriteDir("out") && PHYSFS_mount("out", NULL, 0));
    for (size_t at = 0; at < COUNT(cases); at++) {
        CHECK(PHYSFS_close(begin("save", "old bytes")));
        cases[at]();
    }
    begin("save", "at deinit");
    CHECK(PHYSFS_deinit() && disk_has("out/save", "at deinit"));
}
