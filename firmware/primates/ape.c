/* APE. Its tag is the whole capacity, from which decryption runs backwards to the start. */
#define KEY_BYTES (LEVEL / 4)
#define KEY_ROWS (ROWS - 1)
#define TAG_BYTES (KEY_BYTES * LANES)
#define PAD (LANES == 1 ? 0x80 : 0xff)
/* Eight lanes take any nonce shorter than a block. */
#define NONCE_BYTES (LANES == 1 ? LEVEL / 8 : 39)
#include "sponge.h"

enum { TAG_WORDS = WORDS_FOR(TAG_BYTES), SEPARATOR = LANES == 1 ? 1 : 16 };

uint32_t nonce_bytes;
static masked_u32 tag[TAG_WORDS], start_rate[BLOCK_WORDS], start_capacity[TAG_WORDS];

OUT_OF_LINE void start(void) {
    load();
    if (LANES > 1) {
        add_lane_constants();
        permute(P1);
    }
    ROLLED for (unsigned at = 0; at < nonce_bytes; at += BLOCK_BYTES) {
        absorb_public(nonce, at, at_most(nonce_bytes - at, BLOCK_BYTES), 0);
        permute(P1);
    }
    if (ad_bytes) {
        absorb_ad(P1);
        permute(P1);
    }
    add_element(ROWS - 1, 7, SEPARATOR);
}

INLINE unsigned whole_block_or_more(unsigned bytes) {
    return bytes && bytes < BLOCK_BYTES ? BLOCK_BYTES : bytes;
}

/** The last block goes whole, over the end of the one before it. */
OUT_OF_LINE void encrypt_to_tag(void) {
    const unsigned length = whole_block_or_more(plaintext_bytes);
    ROLLED for (unsigned at = 0; at == 0 || at < length; at += BLOCK_BYTES) {
        absorb_plaintext(at);
        permute(P1);
        if (length) {
            read_rows(0, 1, rate);
            masked_copy_bytes(ciphertext, at_most(at, length - BLOCK_BYTES), rate, 0, BLOCK_BYTES);
        }
    }
    add_key();
    read_rows(1, KEY_ROWS, tag);
}

INLINE void seal(void) {
    start();
    encrypt_to_tag();
    ciphertext_bytes = whole_block_or_more(plaintext_bytes) + TAG_BYTES;
    masked_copy_bytes(ciphertext, ciphertext_bytes - TAG_BYTES, tag, 0, TAG_BYTES);
}

/** `seen` gets the bits in which the capacity differs from that of the start. */
OUT_OF_LINE void compare_capacity(masked_u32 *seen) {
    read_rows(1, KEY_ROWS, tag);
    masked_xor(tag, tag, start_capacity, TAG_WORDS);
    masked_clear(seen, 1);
    masked_gather(seen, tag, TAG_WORDS);
}

/** One block may hold a message of any length. Each is tried, and only the right one can show. */
INLINE uint32_t find_length(void) {
    static masked_u32 capacity_differs;
    static masked_u32 seen;
    compare_capacity(&capacity_differs);
    add_element(1, 0, FULL_MARK);
    compare_capacity(&seen);
    uint32_t found = masked_reveal_is_zero(&seen);
    plaintext_bytes = BLOCK_BYTES & found;
    ROLLED for (unsigned length = 1; length < BLOCK_BYTES; length++) {
        take_block(plaintext, length, BLOCK_BYTES - length);
        masked_xor_byte(block, 0, PAD);
        masked_copy(&seen, &capacity_differs, 1);
        masked_gather(&seen, block, WORDS_FOR(BLOCK_BYTES - length));
        const uint32_t fits = masked_reveal_is_zero(&seen);
        plaintext_bytes |= length & fits;
        found |= fits;
    }
    return found;
}

INLINE uint32_t open(void) {
    const unsigned length = plaintext_bytes;
    if (length != whole_block_or_more(length)) {
        return 0;
    }
    start();
    if (!length) {
        encrypt_to_tag();
        return tag_matches(tag);
    }
    read_rows(0, 1, start_rate);
    read_rows(1, KEY_ROWS, start_capacity);
    clear_state();
    take_block(ciphertext, length - BLOCK_BYTES, BLOCK_BYTES);
    add_rows(0, 1, block);
    masked_copy_bytes(tag, 0, ciphertext, length, TAG_BYTES);
    add_rows(1, KEY_ROWS, tag);
    add_key();
    ROLLED for (unsigned blocks = (length + BLOCK_BYTES - 1) / BLOCK_BYTES; blocks-- > 0;) {
        const unsigned at = blocks * BLOCK_BYTES;
        const unsigned count = at_most(length - at, BLOCK_BYTES);
        undo_p1();
        take_block(at ? ciphertext : start_rate, at ? at - BLOCK_BYTES : 0, count);
        squeeze_into(plaintext, at, count);
        if (length == BLOCK_BYTES) {
            return find_length();
        }
        absorb_plaintext(at);
    }
    static masked_u32 seen;
    compare_capacity(&seen);
    return masked_reveal_is_zero(&seen);
}
