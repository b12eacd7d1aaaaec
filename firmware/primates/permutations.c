/* The permutations on their own: p1 as HANUMAN and GIBBON start, and each on a whole state. */
#include "layout.h"

enum { KEY_BYTES = LEVEL / 8 };

masked_u32 key[WORDS_FOR(KEY_BYTES)];
uint32_t nonce[WORDS_FOR(KEY_BYTES)];
masked_u32 block[WORDS_FOR(ROWS * ROW_BYTES)];

void start_with_p1(void) {
    SCA_LABEL(begin);
    load_state(key, KEY_BYTES, nonce);
    permute(P1);
    read_rows(0, ROWS, block);
    SCA_LABEL(end);
}

#define ON_BLOCK(name, call)                                                                       \
    void name(void) {                                                                              \
        clear_state();                                                                             \
        add_rows(0, ROWS, block);                                                                  \
        call;                                                                                      \
        read_rows(0, ROWS, block);                                                                 \
    }

ON_BLOCK(block_p1, permute(P1))
ON_BLOCK(block_p2, permute(P2))
ON_BLOCK(block_p3, permute(P3))
ON_BLOCK(block_p4, permute(P4))
ON_BLOCK(block_p1_inv, undo_p1())
