# The Pyjamask paper's Tables 13 and 14: Pyjamask and AES from 4 to 128 shares, with the hardened cost too.
name: cost-pyjamask
seed: 1
target: {variant: plain}
analyses: {cost: {}}
published: {source: "Goudarzi et al., ToSC 2020, Tables 13 (v2) and 14, measured on an STM32F4; its AES has no key schedule"}
sweep:
  - target: {cipher: pyjamask-96, shares: 4}
    published: {cycles: 38k, cycles_slow_generator: 55k, ram_bytes: 1.2k, code_bytes: 5340}
  - target: {cipher: pyjamask-96, shares: 8}
    published: {cycles: 86k, cycles_slow_generator: 165k, ram_bytes: 2.2k, code_bytes: 6922}
  - target: {cipher: pyjamask-96, shares: 16}
    published: {cycles: 215k, cycles_slow_generator: 556k, ram_bytes: 4.1k, code_bytes: 6952}
  - target: {cipher: pyjamask-96, shares: 32}
    published: {cycles: 604k, cycles_slow_generator: 2018k, ram_bytes: 8.2k, code_bytes: 4524}
  - target: {cipher: pyjamask-96, shares: 64}
    published: {cycles: 1898k, cycles_slow_generator: 7397k, ram_bytes: 16.2k, code_bytes: 4528}
  - target: {cipher: pyjamask-96, shares: 128}
    published: {cycles: 6341k, cycles_slow_generator: 28518k, ram_bytes: 32.3k, code_bytes: 4552}
  - target: {cipher: pyjamask-128, shares: 4}
    published: {cycles: 47k, cycles_slow_generator: 69k, ram_bytes: 1.2k, code_bytes: 5696}
  - target: {cipher: pyjamask-128, shares: 8}
    published: {cycles: 106k, cycles_slow_generator: 213k, ram_bytes: 2.2k, code_bytes: 7418}
  - target: {cipher: pyjamask-128, shares: 16}
    published: {cycles: 267k, cycles_slow_generator: 726k, ram_bytes: 4.2k, code_bytes: 7306}
  - target: {cipher: pyjamask-128, shares: 32}
    published: {cycles: 758k, cycles_slow_generator: 2657k, ram_bytes: 8.3k, code_bytes: 4778}
  - target: {cipher: pyjamask-128, shares: 64}
    published: {cycles: 2398k, cycles_slow_generator: 9785k, ram_bytes: 16.6k, code_bytes: 4818}
  - target: {cipher: pyjamask-128, shares: 128}
    published: {cycles: 8102k, cycles_slow_generator: 37901k, ram_bytes: 32.9k, code_bytes: 4818}
  - target: {cipher: aes-128, shares: 4}
    published: {cycles: 86k, cycles_slow_generator: 153k, ram_bytes: 2.4k, code_bytes: 7532}
  - target: {cipher: aes-128, shares: 8}
    published: {cycles: 237k, cycles_slow_generator: 547k, ram_bytes: 4.8k, code_bytes: 7532}
  - target: {cipher: aes-128, shares: 16}
    published: {cycles: 746k, cycles_slow_generator: 2072k, ram_bytes: 9.6k, code_bytes: 7532}
  - target: {cipher: aes-128, shares: 32}
    published: {cycles: 2592k, cycles_slow_generator: 8073k, ram_bytes: 19.2k, code_bytes: 7532}
  - target: {cipher: aes-128, shares: 64}
    published: {cycles: 9597k, cycles_slow_generator: 30572k, ram_bytes: 38.4k, code_bytes: 7532}
  - target: {cipher: aes-128, shares: 128}
    published: {cycles: 36882k, cycles_slow_generator: 121430k, ram_bytes: 76.8k, code_bytes: 7532}
  - target: {cipher: pyjamask-128, shares: 4, variant: hardened}
  - target: {cipher: pyjamask-128, shares: 8, variant: hardened}
  - target: {cipher: pyjamask-128, shares: 16, variant: hardened}
  - target: {cipher: pyjamask-128, shares: 32, variant: hardened}
  - target: {cipher: pyjamask-128, shares: 64, variant: hardened}
  - target: {cipher: pyjamask-128, shares: 128, variant: hardened}
