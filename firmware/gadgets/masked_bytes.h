/*
 * Strings in XOR shares, for modes. A string is an array of masked_u32, whose words are little-endian
 * unless BIG_ENDIAN_WORDS is defined. Lengths and places are public.
 */
#ifndef MASKED_BYTES_H
#define MASKED_BYTES_H

#include "masking.h"

#define WORDS_FOR(bytes) (((bytes) + 3) / 4)

#ifdef BIG_ENDIAN_WORDS
#define BYTE_IN_WORD(at) (3 - ((at) % 4))
#else
#define BYTE_IN_WORD(at) ((at) % 4)
#endif

/** Share i of a string's byte, and a byte of an array of public words; to read or assign. */
#define BYTE(string, at, i) (((uint8_t *)&(string)[(at) / 4].share[i])[BYTE_IN_WORD(at)])
#define PUBLIC_BYTE(words, at) (((uint8_t *)&(words)[(at) / 4])[BYTE_IN_WORD(at)])

SHARE_WISE void combine_words(unsigned i, masked_u32 *to, const masked_u32 *a, const masked_u32 *b,
                              unsigned words) {
    for (unsigned k = 0; k < words; k++) {
        to[k].share[i] = a[k].share[i] ^ b[k].share[i];
    }
}

SHARE_WISE void select_words(unsigned i, masked_u32 *to, const masked_u32 *from, unsigned words,
                             uint32_t kept) {
    for (unsigned k = 0; k < words; k++) {
        to[k].share[i] = from[k].share[i] & kept;
    }
}

SHARE_WISE void move_string(unsigned i, masked_u32 *to, unsigned to_at, const masked_u32 *from,
                            unsigned from_at, unsigned count) {
    ROLLED for (unsigned k = 0; k < count; k++) {
        BYTE(to, to_at + k, i) = BYTE(from, from_at + k, i);
    }
}

SHARE_WISE void add_public_string(masked_u32 *to, unsigned to_at, const uint32_t *from,
                                  unsigned from_at, unsigned count) {
    ROLLED for (unsigned k = 0; k < count; k++) {
        BYTE(to, to_at + k, 0) ^= PUBLIC_BYTE(from, from_at + k);
    }
}

/** to = a ^ b. Any of them may be the same string. */
INLINE void masked_xor(masked_u32 *to, const masked_u32 *a, const masked_u32 *b, unsigned words) {
    FOR_EACH_SHARE(i, combine_words(i, to, a, b, words));
}

/** to = from & kept, for a public word. */
INLINE void masked_select(masked_u32 *to, const masked_u32 *from, unsigned words, uint32_t kept) {
    FOR_EACH_SHARE(i, select_words(i, to, from, words, kept));
}

INLINE void masked_copy(masked_u32 *to, const masked_u32 *from, unsigned words) {
    masked_select(to, from, words, UINT32_MAX);
}

INLINE void masked_clear(masked_u32 *string, unsigned words) {
    masked_select(string, string, words, 0);
}

OUT_OF_LINE void masked_copy_bytes(masked_u32 *to, unsigned to_at, const masked_u32 *from,
                                   unsigned from_at, unsigned count) {
    FOR_EACH_SHARE(i, move_string(i, to, to_at, from, from_at, count));
}

OUT_OF_LINE void masked_xor_public(masked_u32 *to, unsigned to_at, const uint32_t *from,
                                   unsigned from_at, unsigned count) {
    add_public_string(to, to_at, from, from_at, count);
    end_share();
}

INLINE void masked_xor_byte(masked_u32 *to, unsigned at, uint32_t value) {
    const uint32_t in_every_byte = value * 0x01010101U;
    masked_xor_public(to, at, &in_every_byte, 0, 1);
}

SHARE_WISE void rotate_share(unsigned i, masked_u32 *to, const masked_u32 *from, unsigned by) {
    to->share[i] = rotate_right(from->share[i], by);
}

/** seen |= word, as seen ^ word ^ (seen & word). */
OUT_OF_LINE void masked_or(masked_u32 *seen, const masked_u32 *word) {
    static masked_u32 both;
    masked_and(&both, seen, word);
    masked_xor(&both, &both, word, 1);
    masked_xor(seen, seen, &both, 1);
}

/** Gathers into `seen`, which starts as zero, every bit that is set anywhere in the string. */
INLINE void masked_gather(masked_u32 *seen, const masked_u32 *string, unsigned words) {
    ROLLED for (unsigned k = 0; k < words; k++) { masked_or(seen, &string[k]); }
}

/**
 * All ones if the word is zero, and else zero. Only that much is ever unmasked, so a rejected
 * forgery learns nothing about the right tag. The word is overwritten.
 */
OUT_OF_LINE uint32_t masked_reveal_is_zero(masked_u32 *seen) {
    static masked_u32 other;
    ROLLED for (unsigned by = 16; by > 0; by /= 2) {
        FOR_EACH_SHARE(i, rotate_share(i, &other, seen, by));
        masked_or(seen, &other);
    }
    /* An AND with ones refreshes the shares, so that bringing them together shows nothing earlier. */
    static const masked_u32 ONES = {{UINT32_MAX}};
    masked_and(&other, seen, &ONES);
    uint32_t any = 0;
    for (unsigned i = 0; i < SHARES; i++) {
        any ^= other.share[i];
    }
    end_share();
    return ~any;
}

#endif
