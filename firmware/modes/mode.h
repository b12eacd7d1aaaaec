/*
 * What every mode offers to a manifest. The includer defines NONCE_BYTES and TAG_BYTES.
 *
 * Key, plaintext and ciphertext are shared; the nonce, the associated data and all lengths are public.
 */
#ifndef MODE_H
#define MODE_H

#include "masked_bytes.h"

enum { MAX_BYTES = 512 };

masked_u32 plaintext[WORDS_FOR(MAX_BYTES)];
masked_u32 ciphertext[WORDS_FOR(MAX_BYTES + TAG_BYTES)]; /* ends with the tag */
uint32_t nonce[WORDS_FOR(NONCE_BYTES)];
uint32_t ad[WORDS_FOR(MAX_BYTES)];
uint32_t plaintext_bytes, ciphertext_bytes, ad_bytes;
/* After decryption: all ones, or zero for a ciphertext that was refused. */
uint32_t accepted;

INLINE void seal(void);
/** Decrypts, and returns what `accepted` becomes. Its time may depend on lengths alone. */
INLINE uint32_t open(void);

INLINE unsigned at_most(unsigned count, unsigned limit) { return count < limit ? count : limit; }

void mode_encrypt(void) {
    SCA_LABEL(message_begin);
    seal();
    SCA_LABEL(message_end);
}

/** A refusal leaves no plaintext: every share of it is zeroed, in the same time as it would be kept. */
void mode_decrypt(void) {
    SCA_LABEL(message_begin);
    const int room = (int)ciphertext_bytes - TAG_BYTES;
    plaintext_bytes = room < 0 ? 0 : (uint32_t)room;
    accepted = room < 0 ? 0 : open();
    if (TAG_BYTES && room > 0) {
        masked_select(plaintext, plaintext, WORDS_FOR((unsigned)room), accepted);
    }
    plaintext_bytes &= accepted;
    SCA_LABEL(message_end);
}

#if TAG_BYTES
/** Compares with the end of the ciphertext. `tag` has zeros after its last byte, and is overwritten. */
INLINE uint32_t tag_matches(masked_u32 *tag) {
    static masked_u32 received[WORDS_FOR(TAG_BYTES)];
    static masked_u32 seen;
    masked_copy_bytes(received, 0, ciphertext, ciphertext_bytes - TAG_BYTES, TAG_BYTES);
    masked_xor(tag, tag, received, WORDS_FOR(TAG_BYTES));
    masked_clear(&seen, 1);
    masked_gather(&seen, tag, WORDS_FOR(TAG_BYTES));
    return masked_reveal_is_zero(&seen);
}
#endif

#endif
