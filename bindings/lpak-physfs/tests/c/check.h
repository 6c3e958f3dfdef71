/* The test programs are C99 and also C++. tests/it/main.rs makes the files that they read. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <physfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define CHECK(condition) \
    ((condition) ? (void)0 \
                 : (fprintf(stderr, "%s:%d: %s (code %d)\n", __FILE__, __LINE__, #condition, PHYSFS_getLastErrorCode()), exit(1)))
#define FAILS(call, code) (PHYSFS_getLastErrorCode(), CHECK(!(call)), CHECK(PHYSFS_getLastErrorCode() == PHYSFS_ERR_##code))

static inline int holds(const char *name, const char *text) {
    char bytes[256];
    PHYSFS_File *file = PHYSFS_openRead(name);
    PHYSFS_sint64 count = file ? PHYSFS_readBytes(file, bytes, sizeof bytes) : -1;
    return file && PHYSFS_close(file) && count == (PHYSFS_sint64)strlen(text) && !memcmp(bytes, text, count);
}

/* `expected` has a space after each string. */
static inline int is_list(char **list, const char *expected) {
    char all[1024] = "";
    for (char **next = list; *next; next++) strcat(strcat(all, *next), " ");
    PHYSFS_freeList(list);
    if (strcmp(all, expected)) fprintf(stderr, "the list is: %s\n", all);
    return !strcmp(all, expected);
}

/* The caller frees it. */
static inline char *load(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(file && fseek(file, 0, SEEK_END) == 0);
    char *bytes = (char *)malloc(*size = ftell(file));
    rewind(file);
    CHECK(fread(bytes, 1, *size, file) == *size && fclose(file) == 0);
    return bytes;
}
