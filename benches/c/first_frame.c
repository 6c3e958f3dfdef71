/* Preloaded into an SDL game, it ends the game when that shows its first frame. */
#include <unistd.h>

void SDL_GL_SwapWindow(void *window) { _exit(!window); }
void SDL_RenderPresent(void *renderer) { _exit(!renderer); }
