/* Loads assets/hero.png and streams assets/theme.wav through SDL2, from loose files or from a pack.
 * With --watch, it goes on to show the image in a window, and reloads it whenever it changes.
 *
 *     cc game.c -o game $(pkg-config --cflags --libs lpak SDL2_image SDL2_mixer)
 */
#include <SDL.h>
#include <SDL_image.h>
#include <SDL_mixer.h>
#include <lpak_sdl.h>

static int fail(void) {
    fprintf(stderr, "game: %s\n", SDL_GetError());
    return 1;
}

static void note_peak(void *peak, Uint8 *bytes, int size) {
    const Sint16 *samples = (const Sint16 *)bytes;
    for (int i = 0; i < size / 2; i++) *(int *)peak = SDL_max(*(int *)peak, samples[i]);
}

static SDL_Surface *load_hero(void) {
    SDL_RWops *file = lpak_sdl_open(NULL, "assets/hero.png");
    SDL_Surface *hero = file ? IMG_Load_RW(file, 1) : NULL;
    if (hero) printf("hero: %d x %d\n", hero->w, hero->h);
    fflush(stdout);
    return hero;
}

/* An image that will not load leaves the old one on the screen. */
static int reload(void *context, const char *name, const lpak_info *info) {
    SDL_Surface **hero = (SDL_Surface **)context, *fresh;
    if (!info || SDL_strcmp(name, "assets/hero.png")) return 0;
    if ((fresh = load_hero())) {
        SDL_FreeSurface(*hero);
        *hero = fresh;
    } else {
        fail();
    }
    return 0;
}

static int show(SDL_Surface **hero) {
    SDL_Window *window = SDL_CreateWindow("hero", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 512, 256, 0);
    if (!window) return fail();
    while (!SDL_QuitRequested()) {
        if (lpak_watch(NULL, reload, hero) != LPAK_OK) fprintf(stderr, "game: %s\n", lpak_last_error());
        SDL_BlitScaled(*hero, NULL, SDL_GetWindowSurface(window), NULL);
        SDL_UpdateWindowSurface(window);
        SDL_Delay(16);
    }
    SDL_DestroyWindow(window);
    return 0;
}

int main(int count, char **arguments) {
    int watches = count > 1 && !SDL_strcmp(arguments[1], "--watch"), status = 0;
    SDL_Surface *hero = NULL;
    if (watches) {
        /* Only what is mounted is watched, so the loose files are mounted too. The first call starts the watching. */
        lpak_mount_options loose = {NULL, "assets", NULL, LPAK_OPTIONAL, NULL, NULL};
        if (lpak_mount(NULL, "assets", &loose, NULL) != LPAK_OK || lpak_watch(NULL, reload, &hero) != LPAK_OK) {
            SDL_SetError("%s", lpak_last_error());
            return fail();
        }
    }
    if (SDL_Init(SDL_INIT_AUDIO) < 0 || Mix_OpenAudioDevice(22050, AUDIO_S16SYS, 1, 512, NULL, 0) < 0) return fail();

    if (!(hero = load_hero())) return fail();

    /* The mixer keeps the stream, and reads it from its own thread as it plays. */
    int peak = 0;
    SDL_RWops *file = lpak_sdl_open(NULL, "assets/theme.wav");
    Mix_Music *theme = file ? Mix_LoadMUS_RW(file, 1) : NULL;
    Mix_SetPostMix(note_peak, &peak);
    if (!theme || Mix_PlayMusic(theme, 0) < 0) return fail();
    while (Mix_PlayingMusic()) SDL_Delay(10);

    Mix_FreeMusic(theme);
    Mix_CloseAudio();
    printf("theme: played, peak %d\n", peak);
    if (watches) status = show(&hero);
    SDL_FreeSurface(hero);
    SDL_Quit();
    return status;
}
