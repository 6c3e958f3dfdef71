/* What a game may implement itself: an io over memory, and an archiver. Both count what is alive. */

typedef struct {
    PHYSFS_Io io;
    const char *bytes;
    PHYSFS_uint64 size, position;
} Memory;

static int live_ios, live_archives;
static PHYSFS_Io *memory_io(const char *bytes, PHYSFS_uint64 size);

static PHYSFS_sint64 memory_read(PHYSFS_Io *io, void *out, PHYSFS_uint64 size) {
    Memory *memory = (Memory *)io->opaque;
    if (size > memory->size - memory->position) size = memory->size - memory->position;
    memcpy(out, memory->bytes + memory->position, size);
    memory->position += size;
    return size;
}

static int memory_seek(PHYSFS_Io *io, PHYSFS_uint64 position) {
    Memory *memory = (Memory *)io->opaque;
    if (position > memory->size) return PHYSFS_setErrorCode(PHYSFS_ERR_PAST_EOF), 0;
    memory->position = position;
    return 1;
}

static PHYSFS_sint64 memory_write(PHYSFS_Io *io, const void *bytes, PHYSFS_uint64 size) {
    (void)io, (void)bytes, (void)size;
    return PHYSFS_setErrorCode(PHYSFS_ERR_READ_ONLY), -1;
}

static PHYSFS_sint64 memory_tell(PHYSFS_Io *io) { return ((Memory *)io->opaque)->position; }
static PHYSFS_sint64 memory_length(PHYSFS_Io *io) { return ((Memory *)io->opaque)->size; }
static PHYSFS_Io *memory_duplicate(PHYSFS_Io *io) { return memory_io(((Memory *)io->opaque)->bytes, memory_length(io)); }
static int memory_flush(PHYSFS_Io *io) { return io != NULL; }
static void memory_destroy(PHYSFS_Io *io) { free(io->opaque), __sync_fetch_and_sub(&live_ios, 1); }

static PHYSFS_Io *memory_io(const char *bytes, PHYSFS_uint64 size) {
    Memory *memory = (Memory *)malloc(sizeof *memory);
    Memory filled = {{0, memory, memory_read, memory_write, memory_seek, memory_tell, memory_length, memory_duplicate,
                      memory_flush, memory_destroy}, bytes, size, 0};
    *memory = filled;
    __sync_fetch_and_add(&live_ios, 1);
    return &memory->io;
}

/* A TOY is "TOY!" and then the text of its one file, which is called x. One with no text is damaged. */
typedef struct {
    PHYSFS_Io *io;
    char text[64];
} Toy;

static void *toy_open(PHYSFS_Io *io, const char *label, int is_for_writing, int *claimed) {
    char start[64] = "";
    if (is_for_writing || !label || io->read(io, start, sizeof start - 1) < 4 || memcmp(start, "TOY!", 4)) {
        return PHYSFS_setErrorCode(PHYSFS_ERR_UNSUPPORTED), (void *)NULL;
    }
    *claimed = 1;
    if (!start[4]) return PHYSFS_setErrorCode(PHYSFS_ERR_CORRUPT), (void *)NULL;
    Toy *toy = (Toy *)malloc(sizeof *toy);
    toy->io = io, strcpy(toy->text, start + 4), live_archives++;
    return toy;
}

static PHYSFS_EnumerateCallbackResult toy_enumerate(void *toy, const char *folder, PHYSFS_EnumerateCallback each,
                                                    const char *folder_to_pass, void *context) {
    PHYSFS_EnumerateCallbackResult answer = toy && !*folder ? each(context, folder_to_pass, "x") : PHYSFS_ENUM_OK;
    if (answer == PHYSFS_ENUM_ERROR) PHYSFS_setErrorCode(PHYSFS_ERR_APP_CALLBACK);
    return answer;
}

static PHYSFS_Io *toy_open_read(void *toy, const char *name) {
    if (strcmp(name, "x")) return PHYSFS_setErrorCode(PHYSFS_ERR_NOT_FOUND), (PHYSFS_Io *)NULL;
    return memory_io(((Toy *)toy)->text, strlen(((Toy *)toy)->text));
}

static int toy_change(void *toy, const char *name) { return (void)toy, (void)name, PHYSFS_setErrorCode(PHYSFS_ERR_READ_ONLY), 0; }
static PHYSFS_Io *toy_open_write(void *toy, const char *name) { return toy_change(toy, name), (PHYSFS_Io *)NULL; }

static int toy_stat(void *toy, const char *name, PHYSFS_Stat *out) {
    PHYSFS_Stat file = {(PHYSFS_sint64)strlen(((Toy *)toy)->text), 1, 2, 3, PHYSFS_FILETYPE_REGULAR, 1};
    PHYSFS_Stat top = {0, 4, 5, 6, PHYSFS_FILETYPE_DIRECTORY, 1};
    if (*name && strcmp(name, "x")) return PHYSFS_setErrorCode(PHYSFS_ERR_NOT_FOUND), 0;
    *out = *name ? file : top;
    return 1;
}

static void toy_close(void *toy) { ((Toy *)toy)->io->destroy(((Toy *)toy)->io), free(toy), live_archives--; }

static const PHYSFS_Archiver TOY = {0, {"TOY", "a toy", "", "", 0}, toy_open, toy_enumerate, toy_open_read, toy_open_write,
                                    toy_open_write, toy_change, toy_change, toy_stat, toy_close};
