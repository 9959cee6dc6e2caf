/* A program that is linked with the library. */
#define API(name) name
#include "transform.h"

#ifdef WITH_NEIGHBOUR
int neighbour_catches_its_panic(void);
#endif

int main(void) {
    run_transform();
#ifdef WITH_NEIGHBOUR
    if (!neighbour_catches_its_panic()) return EXIT_FAILURE;
#endif
    puts("All correct.");
    return EXIT_SUCCESS;
}
