/* One step of Keccak's chi on three masked words: a ^= ~b & c. Replace it with your own code. */
#include "masking.h"

/* The lab fills these with fresh shares before each call: a, b and c in turn. */
masked_u32 state[3];

SHARE_WISE void invert(masked_u32 *word, unsigned i) { word->share[i] = not_share(word->share[i], i); }

void chi(void) {
    FOR_EACH_SHARE(i, invert(&state[1], i));
    masked_xor_and(&state[0], &state[1], &state[2]);
    FOR_EACH_SHARE(i, invert(&state[1], i));
#if defined(VARIANT_FLAWED)
    /* No value is unmasked, but one share overwrites the other. */
    static volatile uint32_t spare;
    spare = state[0].share[0];
    spare = state[0].share[SHARES - 1];
#endif
}
