/* What the tests for Windows share. */
#include <string.h>
#include <windows.h>

#include "../../examples-c/example.h"

#define EXPECT(condition) \
    ((condition) ? (void)0 : (printf("line %d: not %s\n", __LINE__, #condition), exit(EXIT_FAILURE)))
#define REFUSED(call, status, words) EXPECT((call) == KFFT_ERROR_##status && strstr(kfft_last_error(), words))
