/* Mounts from a descriptor and from callbacks, beneath the others, and lists them. */
#define _POSIX_C_SOURCE 200809L
#include "check.h"
#include <fcntl.h>
#include <unistd.h>

typedef struct source {
    lpak_stream *stream;
    int is_broken, times_closed;
} source;

/* Gives at most 7 bytes at a time. */
static int64_t read_source(void *context, void *buffer, size_t size, uint64_t offset) {
    source *own = (source *)context;
    return own->is_broken ? -1 : lpak_stream_read_at(own->stream, buffer, size < 7 ? size : 7, offset);
}

static void close_source(void *context) { ((source *)context)->times_closed++; }

static int describe_mount(void *context, const lpak_mount_info *mount) {
    char *all = (char *)context;
    size_t used = strlen(all);
    snprintf(all + used, 256 - used, "%s:%s:%s:%s ", mount->path, mount->from, mount->at, mount->group ? mount->group : "-");
    return 0;
}

static int note_first_id(void *id, const lpak_mount_info *mount) {
    *(uint64_t *)id = mount->id;
    return 1;
}

static void from_callbacks(void) {
    char text[8];
    uint64_t id;
    lpak_bytes bytes;
    lpak_vfs *vfs = lpak_vfs_new(NULL, 0, 0);
    source own = {lpak_open(NULL, "assets/sub/inner.zip"), 0, 0};
    lpak_reader reader = {&own, (uint64_t)lpak_stream_size(own.stream), read_source, close_source};
    CHECK(lpak_mount_reader(vfs, "inner", &reader, NULL, &id) == LPAK_OK && holds(vfs, "assets/z", "zipped"));
    own.is_broken = 1;
    FAILS(lpak_read(vfs, "assets/z", &bytes), LPAK_IO, "read_at failed");
    own.is_broken = 0;

    lpak_stream *stream = lpak_open(vfs, "assets/z");
    CHECK(lpak_unmount(vfs, id) == LPAK_OK && own.times_closed == 0);
    CHECK(lpak_stream_read(stream, text, 8) == 6 && !memcmp(text, "zipped", 6));
    lpak_close(stream);
    CHECK(own.times_closed == 1);

    own.is_broken = 1;
    FAILS(lpak_mount_reader(vfs, "inner", &reader, NULL, NULL), LPAK_IO, "inner");
    FAILS(lpak_mount_reader(vfs, NULL, &reader, NULL, NULL), LPAK_INVALID_INPUT, "NULL");
    reader.read_at = NULL;
    FAILS(lpak_mount_reader(vfs, "inner", &reader, NULL, NULL), LPAK_INVALID_INPUT, "NULL");
    FAILS(lpak_mount_reader(vfs, "inner", NULL, NULL, NULL), LPAK_INVALID_INPUT, "NULL");
    lpak_vfs_free(vfs);
    CHECK(own.times_closed == 4);
    lpak_close(own.stream);
}

static void from_a_descriptor(void) {
    char text[256] = "";
    uint64_t id, lowest;
    lpak_bytes inner;
    lpak_mount_options options = {"assets", "apk", "assets", 0, NULL, NULL};
    lpak_vfs *vfs = lpak_vfs_new(NULL, 0, 0);
    int fd = open("app.apk", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(lpak_read(NULL, "assets/sub/inner.zip", &inner) == LPAK_OK);
    CHECK(write(fd, "DMVL!", 5) == 5 && write(fd, inner.data, inner.size) == (ssize_t)inner.size && write(fd, "end", 3) == 3);
    CHECK(lseek(fd, 2, SEEK_SET) == 2 && lpak_mount_fd(vfs, "asset", fd, 5, inner.size, &options, NULL) == LPAK_OK);
    FAILS(lpak_mount_fd(vfs, "asset", fd, 5, inner.size + 99, NULL, NULL), LPAK_DAMAGED, "asset");
    FAILS(lpak_mount_fd(vfs, "asset", fd, 5, UINT64_MAX, NULL, NULL), LPAK_INVALID_INPUT, "range");
    FAILS(lpak_mount_fd(vfs, "asset", -1, 0, 9, NULL, NULL), LPAK_IO, "descriptor");
    CHECK(lseek(fd, 0, SEEK_CUR) == 2 && close(fd) == 0 && holds(vfs, "apk/z", "zipped"));
    lpak_release(&inner);

    memset(&options, 0, sizeof options);
    options.flags = LPAK_BENEATH;
    CHECK(lpak_mount(vfs, "mods/patch_1.lpak", NULL, NULL) == LPAK_OK && lpak_mount(vfs, "game.lpak", &options, &id) == LPAK_OK);
    CHECK(holds(vfs, "assets/hello.txt", "patched") && lpak_mounts(vfs, describe_mount, text) == LPAK_OK);
    CHECK(!strcmp(text, "game.lpak:::- asset:assets:apk:assets mods/patch_1.lpak:::- "));
    CHECK(lpak_mounts(vfs, note_first_id, &lowest) == LPAK_OK && lowest == id);
    FAILS(lpak_mounts(vfs, NULL, NULL), LPAK_INVALID_INPUT, "NULL");
    lpak_vfs_free(vfs);
}

int main(void) {
    from_callbacks();
    from_a_descriptor();
    return 0;
}
