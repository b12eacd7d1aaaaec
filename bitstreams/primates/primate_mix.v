// MixColumns of the PRIMATEs, on one column with row 0 lowest. Each row in turn takes in all the others.
module primate_mix #(
    parameter ROWS = 5
) (
    input      [5*ROWS-1:0] x,
    output reg [5*ROWS-1:0] y
);
  // In GF(32), for the two rows that lie 1, 2 and 3 places away. The nearest is on the right.
  localparam [14:0] FACTORS = ROWS == 5 ? {5'd0, 5'd2, 5'd18} : {5'd9, 5'd15, 5'd2};

  reg [4:0] sum;
  integer row, power, away;
  always @* begin
    y = x;
    for (row = 0; row < ROWS; row = row + 1) begin
      sum = 0;
      for (power = 4; power >= 0; power = power - 1) begin
        sum = {sum[3:2], sum[1] ^ sum[4], sum[0], sum[4]};
        for (away = 1; away <= 3; away = away + 1)
          if (FACTORS[5*(away-1)+power])
            sum = sum ^ (y[5*((row+away)%ROWS)+:5] ^ y[5*((row+ROWS-away)%ROWS)+:5]);
      end
      y[5*row+:5] = y[5*row+:5] ^ sum;
    end
  end
endmodule
