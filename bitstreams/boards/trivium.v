// Trivium (De Cannière and Preneel), WIDTH steps a cycle. Bit 0 of `key` is its K1, of `iv` its IV1, and of
// `stream` the earliest.
module trivium #(
    parameter WIDTH = 8
) (
    input                  clk,
    input                  load,
    input                  step,
    input      [     79:0] key,
    input      [     79:0] iv,
    output reg [WIDTH-1:0] stream
);
  reg [288:1] state, s;
  reg t1, t2, t3;
  integer i;
  always @* begin
    s = state;
    for (i = 0; i < WIDTH; i = i + 1) begin
      {t1, t2, t3} = {s[66] ^ s[93], s[162] ^ s[177], s[243] ^ s[288]};
      stream[i] = t1 ^ t2 ^ t3;
      s = {
        s[287:178], t2 ^ s[175] & s[176] ^ s[264],
        s[176:94], t1 ^ s[91] & s[92] ^ s[171],
        s[92:1], t3 ^ s[286] & s[287] ^ s[69]
      };
    end
  end

  always @(posedge clk)
    if (load) state <= {3'b111, 112'd0, iv, 13'd0, key};
    else if (step) state <= s;
endmodule
