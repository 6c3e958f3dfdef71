/* Opens a packed file as an SDL_RWops (SDL2) or an SDL_IOStream (SDL3). Include SDL's header first.
 *
 *     SDL_Surface *hero = IMG_Load_RW(lpak_sdl_open(NULL, "assets/hero.png"), 1);
 *
 * With a NULL tree, a name that no source knows is opened from disk, so the same code runs on loose files. The stream
 * is read-only and yours to close. On failure the result is NULL, and SDL_GetError says why.
 */
#ifndef LPAK_SDL_H
#define LPAK_SDL_H

#include "lpak.h"

#ifndef SDL_MAJOR_VERSION
#error "include SDL.h (or SDL3/SDL.h) before lpak_sdl.h"
#endif

static inline Sint64 lpak_sdl_checked(int64_t result) {
    if (result < 0) SDL_SetError("%s", lpak_last_error());
    return result;
}

/* SDL numbers "set", "current" and "end" 0, 1 and 2. */
static inline Sint64 lpak_sdl_seek_stream(void *stream, Sint64 offset, int whence) {
    return lpak_sdl_checked(lpak_stream_seek((lpak_stream *)stream, offset, whence == 0 ? SEEK_SET : whence == 1 ? SEEK_CUR : SEEK_END));
}

static inline int lpak_sdl_stop(void *context, const char *source, const lpak_info *info) {
    (void)context, (void)source, (void)info;
    return 1;
}

/* After lpak_open has failed: whether the disk is to be tried. A name that a patch deletes stays deleted. */
static inline int lpak_sdl_tries_disk(lpak_vfs *vfs, const char *name) {
    int code = lpak_last_code();
    SDL_SetError("%s", lpak_last_error());
    return !vfs && (code == LPAK_INVALID_NAME || (code == LPAK_NOT_FOUND && lpak_which(NULL, name, lpak_sdl_stop, NULL) == LPAK_NOT_FOUND));
}

#if SDL_MAJOR_VERSION >= 3

static inline Sint64 SDLCALL lpak_sdl_size(void *stream) { return lpak_stream_size((lpak_stream *)stream); }

static inline Sint64 SDLCALL lpak_sdl_seek(void *stream, Sint64 offset, SDL_IOWhence whence) {
    return lpak_sdl_seek_stream(stream, offset, (int)whence);
}

static inline size_t SDLCALL lpak_sdl_read(void *stream, void *buffer, size_t size, SDL_IOStatus *status) {
    Sint64 count = lpak_sdl_checked(lpak_stream_read((lpak_stream *)stream, buffer, size));
    if (count < 0 || (size_t)count < size) *status = count < 0 ? SDL_IO_STATUS_ERROR : SDL_IO_STATUS_EOF;
    return count < 0 ? 0 : (size_t)count;
}

static inline bool SDLCALL lpak_sdl_close(void *stream) {
    lpak_close((lpak_stream *)stream);
    return true;
}

static inline SDL_IOStream *lpak_sdl_open(lpak_vfs *vfs, const char *name) {
    SDL_IOStreamInterface functions;
    SDL_IOStream *io;
    lpak_stream *stream = lpak_open(vfs, name);
    if (!stream) return lpak_sdl_tries_disk(vfs, name) ? SDL_IOFromFile(name, "rb") : NULL;
    SDL_INIT_INTERFACE(&functions);
    functions.size = lpak_sdl_size;
    functions.seek = lpak_sdl_seek;
    functions.read = lpak_sdl_read;
    functions.close = lpak_sdl_close;
    io = SDL_OpenIO(&functions, stream);
    if (!io) lpak_close(stream);
    return io;
}

#else

static inline Sint64 SDLCALL lpak_sdl_size(SDL_RWops *io) { return lpak_stream_size((lpak_stream *)io->hidden.unknown.data1); }

static inline Sint64 SDLCALL lpak_sdl_seek(SDL_RWops *io, Sint64 offset, int whence) {
    return lpak_sdl_seek_stream(io->hidden.unknown.data1, offset, whence);
}

static inline size_t SDLCALL lpak_sdl_read(SDL_RWops *io, void *buffer, size_t size, size_t count) {
    Sint64 total;
    if (size == 0 || count > SIZE_MAX / size) return 0;
    total = lpak_sdl_checked(lpak_stream_read((lpak_stream *)io->hidden.unknown.data1, buffer, size * count));
    return total < 0 ? 0 : (size_t)total / size;
}

static inline size_t SDLCALL lpak_sdl_write(SDL_RWops *io, const void *buffer, size_t size, size_t count) {
    (void)io, (void)buffer, (void)size, (void)count;
    SDL_SetError("a packed file is read-only");
    return 0;
}

static inline int SDLCALL lpak_sdl_close(SDL_RWops *io) {
    lpak_close((lpak_stream *)io->hidden.unknown.data1);
    SDL_FreeRW(io);
    return 0;
}

static inline SDL_RWops *lpak_sdl_open(lpak_vfs *vfs, const char *name) {
    SDL_RWops *io;
    lpak_stream *stream = lpak_open(vfs, name);
    if (!stream) return lpak_sdl_tries_disk(vfs, name) ? SDL_RWFromFile(name, "rb") : NULL;
    io = SDL_AllocRW();
    if (!io) {
        lpak_close(stream);
        return NULL;
    }
    io->size = lpak_sdl_size;
    io->seek = lpak_sdl_seek;
    io->read = lpak_sdl_read;
    io->write = lpak_sdl_write;
    io->close = lpak_sdl_close;
    io->type = SDL_RWOPS_UNKNOWN;
    io->hidden.unknown.data1 = stream;
    return io;
}

#endif

#endif
