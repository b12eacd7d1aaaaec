// The ChipWhisperer CW312T-iCE40UP5K. It has no reset pin: every register starts at its initial value.
module ice40_top (
    input  clk,
    input  rxd,
    output txd,
    output trigger,
    output led
);
  wire [15:0] address;
  wire [7:0] write_data, read_data, unused_clock_settings;
  wire write, busy;
  serial_bridge bridge (clk, rxd, txd, address, write, write_data, read_data, busy);
  register_file #(8) registers (
      clk, address, write, write_data, read_data, busy, unused_clock_settings, led, clk, 1'b0, trigger
  );
endmodule
