/* The test programs are C99 and also C++. tests/it/main.rs makes the files that they read. */
#include <lpak.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s (%s)\n", __FILE__, __LINE__, #condition, lpak_last_error()), exit(1)))
#define FAILS(call, code, word) CHECK((call) == (code) && lpak_last_code() == (code) && strstr(lpak_last_error(), word))

static inline int holds(lpak_vfs *vfs, const char *name, const char *text) {
    lpak_bytes bytes;
    int is_same = lpak_read(vfs, name, &bytes) == LPAK_OK && bytes.size == strlen(text) && !memcmp(bytes.data, text, bytes.size);
    lpak_release(&bytes);
    return is_same;
}

/* Appends "text:size " to a buffer of 256 bytes, with "/" for a folder and "-" for no information. */
static inline int describe(void *context, const char *text, const lpak_info *info) {
    char *all = (char *)context;
    size_t used = strlen(all);
    if (info && !info->is_dir) snprintf(all + used, 256 - used, "%s:%d ", text, (int)info->size);
    else snprintf(all + used, 256 - used, "%s:%s ", text, info ? "/" : "-");
    return 0;
}
