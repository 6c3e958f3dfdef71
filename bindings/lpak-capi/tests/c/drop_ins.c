#include "check.h"
#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static int has_line(FILE *stream, const char *text) {
    char line[64];
    return stream && fgets(line, sizeof line, stream) && !strcmp(line, text) && fclose(stream) == 0;
}

static void *fail_elsewhere(void *unused) {
    CHECK(!strcmp(lpak_last_error(), "") && lpak_size("other") == -1 && strstr(lpak_last_error(), "other"));
    return unused;
}

static void *read_while_cancelled(void *has_read) {
    lpak_vfs *vfs = lpak_vfs_new(NULL, 0, 0);
    pthread_cancel(pthread_self());
    *(int *)has_read = lpak_mount(vfs, ".", NULL, NULL) == LPAK_OK && holds(vfs, "loose.txt", "loose\n");
    lpak_close(lpak_open(vfs, "loose.txt"));
    lpak_vfs_free(vfs);
    pthread_testcancel();
    return NULL;
}

int main(void) {
    pthread_t thread;
    void *result;
    int has_read = 0;
    FILE *stream = lpak_fopen("./assets//hello.txt", "rb");
    CHECK(stream && fseek(stream, 0, SEEK_END) == 0 && ftell(stream) == 12 && fseek(stream, 6, SEEK_SET) == 0);
    CHECK(has_line(stream, "world\n") && has_line(lpak_fopen("loose.txt", "r"), "loose\n"));
    CHECK(lpak_exists("assets/sub") && lpak_exists("loose.txt") && !lpak_exists("none"));
    CHECK(lpak_size("assets/hello.txt") == 12 && lpak_size("loose.txt") == 6 && lpak_size("assets") == -1);
    CHECK(!lpak_fopen("assets/hello.txt", "w") && errno == EROFS);
    stream = lpak_fopen("written.txt", "w");
    CHECK(stream && fputs("new\n", stream) >= 0 && fclose(stream) == 0 && has_line(fopen("written.txt", "r"), "new\n"));

    CHECK(!lpak_fopen("none", "r") && errno == ENOENT);
    CHECK(!pthread_create(&thread, NULL, fail_elsewhere, NULL) && !pthread_join(thread, NULL) && strstr(lpak_last_error(), "none"));
    CHECK(!pthread_create(&thread, NULL, read_while_cancelled, &has_read) && !pthread_join(thread, &result));
    CHECK(has_read && result == PTHREAD_CANCELED);

    CHECK(lpak_set_home(NULL, "./copies", 0) == LPAK_OK && (stream = lpak_fopen("loose.txt", "a")));
    CHECK(fputs("more\n", stream) >= 0 && fclose(stream) == 0 && holds(NULL, "loose.txt", "loose\nmore\n"));
    CHECK(lpak_remove(NULL, "loose.txt") == LPAK_OK && lpak_size("loose.txt") == 6);

    /* A relative path starts at the working directory. */
    mkdir("assets", 0777);
    CHECK(chdir("assets") == 0 && lpak_size("hello.txt") == 12 && lpak_size("../assets/hello.txt") == 12);
    CHECK(!lpak_exists("assets/hello.txt") && chdir("/") == 0 && lpak_exists("assets/hello.txt"));
    return 0;
}
