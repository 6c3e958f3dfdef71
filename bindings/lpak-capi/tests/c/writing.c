/* Home, times, and streams that write. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <fcntl.h>
#include <sys/stat.h>

static void finds_home(lpak_vfs *vfs) {
    char path[4096], expected[4096];
    CHECK(lpak_home(vfs, path, sizeof path) == -1 && lpak_last_code() == LPAK_NOT_FOUND);
    CHECK(!lpak_begin_save(vfs, "slot") && lpak_last_code() == LPAK_READ_ONLY);
    FAILS(lpak_set_home_under(vfs, "..", "game", 0), LPAK_INVALID_NAME, "..");
    CHECK(lpak_set_home_under(vfs, "Studio", "Game", 0) == LPAK_OK);
    int length = snprintf(expected, sizeof expected, "%s/Studio/Game", getenv("XDG_DATA_HOME"));
    CHECK(lpak_home(vfs, NULL, 0) == length && lpak_home(vfs, path, length + 1) == length && !strcmp(path, expected));
    CHECK(lpak_home(vfs, path, length) == -1 && lpak_last_code() == LPAK_TOO_LARGE);
}

static void saves(lpak_vfs *vfs) {
    CHECK(lpak_save(vfs, "saves/1", "old", 3) == LPAK_OK);
    lpak_output *out = lpak_begin_save(vfs, "saves/1");
    CHECK(lpak_output_write(out, "?new", 4) == LPAK_OK && lpak_output_seek(out, 0, SEEK_CUR) == 4);
    CHECK(lpak_output_seek(out, 0, SEEK_SET) == 0 && lpak_output_write(out, "3", 1) == LPAK_OK);
    CHECK(holds(vfs, "saves/1", "old") && lpak_finish(out) == LPAK_OK && holds(vfs, "saves/1", "3new"));

    out = lpak_begin_save(vfs, "saves/1");
    CHECK(lpak_output_write(out, "dropped", 7) == LPAK_OK);
    lpak_abandon(out);

    out = lpak_begin_save(vfs, "saves/1");
    FAILS(lpak_output_write(out, NULL, 7), LPAK_INVALID_INPUT, "NULL");
    FAILS(lpak_output_write(out, "rest", 4), LPAK_INVALID_INPUT, "NULL");
    FAILS(lpak_finish(out), LPAK_INVALID_INPUT, "NULL");
    CHECK(holds(vfs, "saves/1", "3new"));

    CHECK(!lpak_begin_save(vfs, "assets/hello.txt") && lpak_last_code() == LPAK_READ_ONLY);
    FAILS(lpak_output_write(NULL, "a", 1), LPAK_INVALID_INPUT, "NULL");
    FAILS(lpak_finish(NULL), LPAK_INVALID_INPUT, "NULL");
    lpak_abandon(NULL);
}

static void appends(lpak_vfs *vfs) {
    CHECK(lpak_save(vfs, "log", "1", 1) == LPAK_OK);
    lpak_output *first = lpak_begin_append(vfs, "log"), *second = lpak_begin_append(vfs, "log");
    CHECK(lpak_output_write(first, "2", 1) == LPAK_OK && lpak_output_write(second, "3", 1) == LPAK_OK);
    CHECK(lpak_output_write(first, "4", 1) == LPAK_OK && holds(vfs, "log", "1234"));
    CHECK(lpak_finish(first) == LPAK_OK && lpak_output_seek(second, 0, SEEK_SET) == -1);
    lpak_abandon(second);
    CHECK(holds(vfs, "log", "1234"));
}

static void gives_times(lpak_vfs *vfs) {
    lpak_info info;
    struct stat pack;
    struct timespec times[2] = {{0, 0}, {-2, 5}};
    CHECK(sizeof info == 32 && stat("game.lpak", &pack) == 0 && lpak_stat(vfs, "assets/hello.txt", &info) == LPAK_OK);
    CHECK(info.modified == pack.st_mtim.tv_sec && (long)info.modified_nanoseconds == pack.st_mtim.tv_nsec);
    CHECK(lpak_stat(vfs, "assets", &info) == LPAK_OK && info.modified == 0);
    CHECK(utimensat(AT_FDCWD, "data-home/Studio/Game/log", times, 0) == 0 && lpak_stat(vfs, "log", &info) == LPAK_OK);
    CHECK(info.modified == -2 && info.modified_nanoseconds == 5);
}

int main(void) {
    lpak_vfs *vfs = lpak_vfs_new("packs.index", 0, 0);
    finds_home(vfs);
    saves(vfs);
    appends(vfs);
    gives_times(vfs);

    CHECK(lpak_set_home_under(vfs, "Studio", "Game", 1) == LPAK_OK);
    lpak_vfs *script = lpak_writable_only_in(vfs, "assets");
    CHECK(!lpak_begin_save(script, "saves/1") && !lpak_begin_append(script, "log") && lpak_last_code() == LPAK_READ_ONLY);
    lpak_output *out = lpak_begin_save(script, "assets/hello.txt");
    lpak_vfs_free(script);
    CHECK(lpak_output_write(out, "mine", 4) == LPAK_OK && lpak_finish(out) == LPAK_OK && holds(vfs, "assets/hello.txt", "mine"));
    lpak_vfs_free(vfs);
    return 0;
}
