/* Loads assets/hero.png and streams assets/theme.wav through SDL2, from loose files or from a pack.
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

int main(int count, char **arguments) {
    (void)count, (void)arguments;
    if (SDL_Init(SDL_INIT_AUDIO) < 0 || Mix_OpenAudioDevice(22050, AUDIO_S16SYS, 1, 512, NULL, 0) < 0) return fail();

    SDL_RWops *file = lpak_sdl_open(NULL, "assets/hero.png");
    SDL_Surface *hero = file ? IMG_Load_RW(file, 1) : NULL;
    if (!hero) return fail();
    printf("hero: %d x %d\n", hero->w, hero->h);

    /* The mixer keeps the stream, and reads it from its own thread as it plays. */
    int peak = 0;
    file = lpak_sdl_open(NULL, "assets/theme.wav");
    Mix_Music *theme = file ? Mix_LoadMUS_RW(file, 1) : NULL;
    Mix_SetPostMix(note_peak, &peak);
    if (!theme || Mix_PlayMusic(theme, 0) < 0) return fail();
    while (Mix_PlayingMusic()) SDL_Delay(10);

    Mix_FreeMusic(theme);
    Mix_CloseAudio();
    printf("theme: played, peak %d\n", peak);
    SDL_FreeSurface(hero);
    SDL_Quit();
    return 0;
}
