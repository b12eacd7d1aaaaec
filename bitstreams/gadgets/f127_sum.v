// The sum of two or more words mod 127. Subtract a word by inverting it; double one by rotating it left.
//
// Both 0 and 127 mean zero, and the sum is 0 only if every term is. Shares and random words must
// therefore be in 1..127: with 0 among them, the code of a masked sum would tell about its terms.
module f127_sum #(
    parameter TERMS = 2
) (
    input  [7*TERMS-1:0] terms,
    output [        6:0] sum
);
  // Each step turns three rows into two more. As 128 is 1, the top carry comes round to the bottom.
  localparam STEPS = TERMS - 2;
  reg [7*(TERMS+2*STEPS)-1:0] rows;
  reg [6:0] x, y, z, carries;
  integer step;
  always @* begin
    {x, y, z, carries} = 0;
    rows[7*TERMS-1:0]  = terms;
    for (step = 0; step < STEPS; step = step + 1) begin
      {z, y, x} = {rows[21*step+14+:7], rows[21*step+:14]};
      carries = (x & y) | (z & (x ^ y));
      rows[7*(TERMS+2*step)+:14] = {carries[5:0], carries[6], x ^ y ^ z};
    end
  end

  wire [7:0] wide = rows[21*STEPS+:7] + rows[21*STEPS+7+:7];
  assign sum = wide[6:0] + {6'b0, wide[7]};
endmodule
