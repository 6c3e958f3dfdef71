#include "check.h"

static int stop_at_once(void *count, const char *text, const lpak_info *info) {
    ++*(int *)count;
    return text && info;
}

int main(void) {
    char text[256] = "";
    lpak_bytes bytes;
    lpak_info info;
    int count = 0;
    lpak_vfs *vfs = lpak_vfs_new("packs.index", LPAK_IGNORE_CASE | LPAK_VERIFY, 0);
    lpak_stream *stream = lpak_open(vfs, "ASSETS/Hello.txt");
    CHECK(holds(NULL, "assets/hello.txt", "hello world\n") && holds(NULL, "assets/empty", ""));
    CHECK(lpak_stat(vfs, "assets/hello.txt", &info) == LPAK_OK && info.size == 12 && !info.is_dir && !info.is_executable);
    CHECK(lpak_list(vfs, "assets", describe, text) == LPAK_OK && !strcmp(text, "empty:0 hello.txt:12 sub:/ "));
    CHECK(lpak_list(vfs, "assets", stop_at_once, &count) == LPAK_OK && count == 1);
    CHECK(lpak_prefetch(vfs, "assets") == LPAK_OK && lpak_verify(vfs) == LPAK_OK);
    text[0] = 0;
    CHECK(lpak_glob(vfs, "**/*.???", describe, text) == LPAK_OK && !strcmp(text, "assets/hello.txt:- assets/sub/inner.zip:- "));

    char whole[12];
    CHECK(lpak_read_into(vfs, "assets/hello.txt", whole, 12) == 12 && !memcmp(whole, "hello world\n", 12));
    CHECK(lpak_read_into(vfs, "assets/hello.txt", whole, 11) == -1 && lpak_last_code() == LPAK_TOO_LARGE);
    CHECK(lpak_read_into(vfs, "assets/hello.txt", NULL, 12) == -1 && lpak_last_code() == LPAK_INVALID_INPUT);

    CHECK(lpak_read(vfs, "assets/hello.txt", &bytes) == LPAK_OK && (uintptr_t)bytes.data % 16 == 0);
    lpak_vfs_free(vfs);
    CHECK(!memcmp(bytes.data, "hello", 5));
    lpak_release(&bytes);
    lpak_release(&bytes);

    CHECK(lpak_stream_size(stream) == 12 && lpak_stream_seek(stream, -6, SEEK_END) == 6);
    CHECK(lpak_stream_read(stream, text, 2) == 2 && lpak_stream_read(stream, text + 2, 99) == 4 && !memcmp(text, "world\n", 6));
    CHECK(lpak_stream_seek(stream, -13, SEEK_CUR) == -1 && lpak_stream_tell(stream) == 12);
    CHECK(lpak_stream_seek(stream, 99, SEEK_SET) == 99 && lpak_stream_read(stream, text, 1) == 0);
    CHECK(lpak_stream_read_at(stream, text, 99, 6) == 6 && !memcmp(text, "world\n", 6) && lpak_stream_tell(stream) == 99);
    CHECK(lpak_stream_read_at(stream, text, 1, UINT64_MAX) == 0 && lpak_stream_read_at(NULL, text, 1, 0) == -1);
    lpak_close(stream);

    FAILS(lpak_read(NULL, "assets/Hello.txt", &bytes), LPAK_NOT_FOUND, "did you mean assets/hello.txt");
    FAILS(lpak_read(NULL, "loose.txt", &bytes), LPAK_NOT_FOUND, "loose.txt");
    FAILS(lpak_read(NULL, "assets", &bytes), LPAK_IS_A_DIRECTORY, "folder");
    FAILS(lpak_read(NULL, "../x", &bytes), LPAK_INVALID_NAME, "../x");
    FAILS(lpak_read(NULL, "\xff", &bytes), LPAK_INVALID_NAME, "UTF-8");
    FAILS(lpak_list(NULL, "assets/empty", describe, text), LPAK_NOT_A_DIRECTORY, "file");
    FAILS(lpak_read(NULL, NULL, &bytes), LPAK_INVALID_INPUT, "NULL");
    FAILS(lpak_stat(NULL, "assets", NULL), LPAK_INVALID_INPUT, "NULL");
    CHECK(!bytes.data && !lpak_open(NULL, "none") && lpak_stream_read(NULL, text, 1) == -1);
    lpak_close(NULL), lpak_release(NULL), lpak_vfs_free(NULL);

    vfs = lpak_vfs_new("packs.index", LPAK_WINDOWS_NAMES, 0);
    CHECK(holds(vfs, "Assets\\Hello.txt", "hello world\n"));
    lpak_vfs_free(vfs);

    char altered[256];
    int64_t size = lpak_read_into(NULL, "assets/sub/inner.zip", altered, sizeof altered);
    altered[30 + strlen("assets/z")] ^= 1;
    vfs = lpak_vfs_new(NULL, 0, 0);
    CHECK(size > 0 && lpak_mount_memory(vfs, "altered", altered, (size_t)size, NULL, NULL) == LPAK_OK);
    FAILS(lpak_verify(vfs), LPAK_DAMAGED, "assets/z");
    lpak_vfs_free(vfs);

    vfs = lpak_vfs_new("packs.index", 0, 11);
    FAILS(lpak_read(vfs, "assets/hello.txt", &bytes), LPAK_TOO_LARGE, "cap");
    lpak_vfs_free(vfs);
    return 0;
}
