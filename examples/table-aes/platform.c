/* Stand-ins that let the program link. In a file of their own, they cannot be inlined. */
#include <stdlib.h>

#include "aes.h"

/* The lab replaces this. On a chip, read the random number generator here. */
int randombytes(uint8_t *buffer, size_t size) {
    (void)buffer;
    (void)size;
    abort();
}

/* The lab calls aes_encrypt itself. */
int main(void) { return 0; }
