`include "masking.vh"

// NOEKEON encryption. With an indirect key, the same loop first encrypts the key under zero.
// docs/hardware.md has the ports' convention.
module noekeon #(
    parameter SHARES   = 2,
    parameter INDIRECT = 0,
    parameter SBOXES   = 32
) (
    input                                      clk,
    input                                      rst,
    input                                      start,
    input  [                   128*SHARES-1:0] plaintext,
    input  [                   128*SHARES-1:0] key,
    input  [SBOXES*4*`HPC3_RANDOM(SHARES)-1:0] random,
    output [                   128*SHARES-1:0] ciphertext,
    output                                     done
);
  function [31:0] left(input [31:0] word, input integer by);
    left = word << by | word >> 32 - by;
  endfunction

  function [31:0] spread(input [31:0] word);
    spread = word ^ left(word, 8) ^ left(word, 24);
  endfunction

  // Word 0 has the top bits of both.
  function [127:0] theta(input [127:0] words, input [127:0] working_key);
    reg [31:0] a0, a1, a2, a3;
    begin
      {a0, a1, a2, a3} = words;
      {a0, a1, a2, a3} = words ^ {2{32'd0, spread(a0 ^ a2)}} ^ working_key;
      theta = {a0, a1, a2, a3} ^ {2{spread(a1 ^ a3), 32'd0}};
    end
  endfunction

  // `entering` marks the cycle in which the plaintext is loaded.
  wire finished, deriving, entering;
  if (INDIRECT != 0) begin : two_calls
    reg first_call, derived;
    always @(posedge clk) begin
      first_call <= !rst && (start || first_call && !finished);
      derived <= !rst && first_call && finished;
    end
    assign {deriving, entering} = {first_call, derived};
  end else begin : one_call
    assign {deriving, entering} = {1'b0, start};
  end
  assign done = finished && !deriving;

  wire [128*SHARES-1:0] next, substituted;
  wire [4*SBOXES*SHARES-1:0] x, y;
  wire [5:0] round;
  wire round_done;
  wire unused = &round;
  round_loop #(SHARES, 4, 32, SBOXES, 2 * `HPC3_CYCLES(SHARES)) loop (
      clk, rst, start || entering, 6'd16, next, substituted, x, y, round, round_done, finished
  );
  noekeon_sbox #(SHARES) sbox[SBOXES-1:0] (clk, x, random, y);

  reg [7:0] constant;
  always @(posedge clk)
    if (rst || finished) constant <= 8'h80;
    else if (start || entering || round_done) constant <= constant << 1 ^ 8'h1b & {8{constant[7]}};

  genvar s;
  for (s = 0; s < SHARES; s = s + 1) begin : share
    wire [127:0] text, cipher_key, working_key, returning, incoming, keyed;
    reverse text_order (plaintext[128*s+:128], text);
    reverse key_order (key[128*s+:128], cipher_key);
    if (INDIRECT != 0) begin : indirect
      reg [127:0] held_key;
      always @(posedge clk) if (rst || finished) held_key <= keyed & {128{deriving && !rst}};
      assign {working_key, incoming} = {held_key, start ? cipher_key : returning};
    end else begin : direct
      assign {working_key, incoming} = {cipher_key, returning};
    end

    wire [31:0] y0, y1, y2, y3, x0, x1, x2, x3;
    transpose #(32, 4) to_words (substituted[128*s+:128], {y3, y2, y1, y0});
    assign returning = entering ? text : {y0, left(y1, 31), left(y2, 27), left(y3, 30)};
    assign keyed = theta(incoming ^ {24'd0, s == 0 ? constant : 8'd0, 96'd0}, working_key);
    assign {x0, x1, x2, x3} = keyed;
    transpose #(4, 32) to_columns ({left(x3, 2), left(x2, 5), left(x1, 1), x0}, next[128*s+:128]);
    reverse result_order (keyed, ciphertext[128*s+:128]);
  end
endmodule
