/* What the library owes the program round it: its allocator, its threads, its callbacks, and never a crash. */
#include "check.h"
#include "own_kinds.h"
#include <pthread.h>

static int starts, blocks, is_out_of_memory;

static int start(void) { return ++starts; }
static void stop(void) { starts--; }
static void *grow(void *block, PHYSFS_uint64 size) { return realloc(block, size); }
static void give_back(void *block) { __sync_fetch_and_sub(&blocks, block != NULL), free(block); }

static void *take(PHYSFS_uint64 size) {
    if (is_out_of_memory) return NULL;
    __sync_fetch_and_add(&blocks, 1);
    return malloc(size);
}

static void *keep_reading(void *unused) {
    for (int round = 0; round < 300; round++) {
        PHYSFS_freeList(PHYSFS_enumerateFiles("d"));
        CHECK(holds("d/gone", "gone") && holds("io/d/x", "modded"));
        FAILS(PHYSFS_openRead("a:b"), BAD_FILENAME);
    }
    return unused;
}

static void threads(void) {
    pthread_t readers[3];
    for (size_t i = 0; i < COUNT(readers); i++) CHECK(pthread_create(&readers[i], NULL, keep_reading, NULL) == 0);
    for (int round = 0; round < 300; round++) {
        CHECK(PHYSFS_mount("a.toy", NULL, round % 2) && holds("x", "toy") && PHYSFS_unmount("a.toy"));
        FAILS(PHYSFS_unmount("a.toy"), NOT_MOUNTED);
    }
    for (size_t i = 0; i < COUNT(readers); i++) CHECK(pthread_join(readers[i], NULL) == 0);
}

static PHYSFS_EnumerateCallbackResult unmount_the_toy(void *calls, const char *folder, const char *name) {
    CHECK(!*folder && PHYSFS_exists(name));
    if (++*(int *)calls == 1) CHECK(PHYSFS_unmount("a.toy"));
    return PHYSFS_ENUM_OK;
}

static void misuse(void) {
    PHYSFS_File *file = PHYSFS_openRead("d/x");
    FAILS(PHYSFS_readBytes(file, NULL, 1) != -1, INVALID_ARGUMENT);
    FAILS(PHYSFS_setBuffer(file, ~0ULL), INVALID_ARGUMENT);
    is_out_of_memory = 1;
    FAILS(PHYSFS_setBuffer(file, 100), OUT_OF_MEMORY);
    FAILS(PHYSFS_enumerateFiles("d"), OUT_OF_MEMORY);
    is_out_of_memory = 0;
    CHECK(PHYSFS_close(file));
    FAILS(PHYSFS_close(file), INVALID_ARGUMENT);
    FAILS(PHYSFS_seek(NULL, 0), INVALID_ARGUMENT);
    FAILS(PHYSFS_openRead(NULL), INVALID_ARGUMENT);
    FAILS(PHYSFS_mount(NULL, NULL, 0), INVALID_ARGUMENT);
}

static void letters_past_ffff(void) {
    PHYSFS_uint16 utf16[3];
    char utf8[5];
    PHYSFS_utf8ToUtf16("\xf0\x9f\x8e\xae", utf16, sizeof utf16);
    PHYSFS_utf8FromUtf16(utf16, utf8, sizeof utf8);
    CHECK(utf16[0] == 0xd83c && utf16[1] == 0xdfae && !strcmp(utf8, "\xf0\x9f\x8e\xae"));
}

int main(void) {
    PHYSFS_Allocator allocator = {start, stop, take, grow, give_back};
    size_t size;
    char *zip = load("mod.zip", &size);
    FAILS(PHYSFS_openRead("x"), NOT_INITIALIZED);
    CHECK(PHYSFS_setAllocator(&allocator) && PHYSFS_init(NULL) && starts == 1 && PHYSFS_getAllocator()->Malloc == take);
    FAILS(PHYSFS_setAllocator(NULL), IS_INITIALIZED);
    CHECK(PHYSFS_registerArchiver(&TOY) && PHYSFS_mount("base.lpak", NULL, 0));
    CHECK(PHYSFS_mountIo(memory_io(zip, size), "io", "io", 1));
    char **list = PHYSFS_getSearchPath();
    CHECK(blocks > 0 && is_list(list, "base.lpak io ") && blocks == 0);

    threads();
    misuse();
    letters_past_ffff();
    int calls = 0;
    CHECK(PHYSFS_mount("a.toy", NULL, 1) && PHYSFS_enumerate("", unmount_the_toy, &calls) && calls == 3);

    CHECK(PHYSFS_mount(".", "here", 0) && PHYSFS_mountHandle(PHYSFS_openRead("here/mod.zip"), "handle", NULL, 0));
    CHECK(PHYSFS_setBuffer(PHYSFS_openRead("d/x"), 100) && PHYSFS_deinit());
    CHECK(starts == 0 && blocks == 0 && live_ios == 0 && live_archives == 0);
    free(zip);
}
