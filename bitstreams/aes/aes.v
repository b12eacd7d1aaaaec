`include "masking.vh"

// AES-128 encryption. The key schedule's four S-box inputs go round with the state, as words 16 to 19.
// docs/hardware.md has the ports' convention.
module aes #(
    parameter SHARES = 2,
    parameter SBOXES = 20
) (
    input                                       clk,
    input                                       rst,
    input                                       start,
    input  [                    128*SHARES-1:0] plaintext,
    input  [                    128*SHARES-1:0] key,
    input  [SBOXES*32*`HPC3_RANDOM(SHARES)-1:0] random,
    output [                    128*SHARES-1:0] ciphertext,
    output                                      done
);
  localparam [5:0] ROUNDS = 10;

  function [7:0] doubled(input [7:0] value);
    doubled = value << 1 ^ 8'h1b & {8{value[7]}};
  endfunction

  function [31:0] mix_column(input [31:0] column);
    reg [31:0] turned, pairs;
    begin
      turned = {column[7:0], column[31:8]};
      pairs = column ^ turned;
      mix_column = turned ^ {pairs[15:0], pairs[31:16]}
          ^ {doubled(pairs[31:24]), doubled(pairs[23:16]), doubled(pairs[15:8]), doubled(pairs[7:0])};
    end
  endfunction

  wire [160*SHARES-1:0] next, substituted;
  wire [8*SBOXES*SHARES-1:0] x, y;
  wire [5:0] round;
  wire round_done;
  wire unused = &round;
  round_loop #(SHARES, 8, 20, SBOXES, 6 * `HPC3_CYCLES(SHARES)) loop (
      clk, rst, start, ROUNDS, next, substituted, x, y, round, round_done, done
  );
  aes_sbox #(SHARES) sbox[SBOXES-1:0] (clk, x, random, y);

  reg [7:0] constant;
  always @(posedge clk) if (start || round_done) constant <= start ? 1 : doubled(constant);

  genvar s, k;
  for (s = 0; s < SHARES; s = s + 1) begin : share
    reg [127:0] held_key;
    wire [31:0] w0 = held_key[31:0] ^ substituted[160*s+128+:32] ^ {24'd0, s == 0 ? constant : 8'd0};
    wire [31:0] w1 = held_key[63:32] ^ w0, w2 = held_key[95:64] ^ w1, w3 = held_key[127:96] ^ w2;
    wire [127:0] round_key = start ? key[128*s+:128] : {w3, w2, w1, w0};
    always @(posedge clk) if (start || round_done) held_key <= round_key;

    wire [127:0] shifted, mixed;
    for (k = 0; k < 16; k = k + 1) begin : place
      assign shifted[8*k+:8] = substituted[160*s+8*(5*k%16)+:8];
    end
    for (k = 0; k < 4; k = k + 1) begin : column
      assign mixed[32*k+:32] = mix_column(shifted[32*k+:32]);
    end

    wire [127:0] keyed = (start ? plaintext[128*s+:128] : mixed) ^ round_key;
    assign next[160*s+:160] = {round_key[103:96], round_key[127:104], keyed};
    assign ciphertext[128*s+:128] = shifted ^ round_key;
  end
endmodule
