// The ChipWhisperer CW305. Its USB controller reaches the registers over a parallel bus.
module cw305_top (
    input         usb_clk,
    inout  [ 7:0] usb_data,
    input  [20:0] usb_addr,
    input         usb_rdn,
    input         usb_wrn,
    input         usb_cen,
    input         usb_trigger,
    input         j16_sel,
    input         k16_sel,
    input         pll_clk1,
    input         tio_clkin,
    output        tio_clkout,
    output        tio_trigger,
    output        led
);
  reg [15:0] address = 0, earlier_address = 0;
  reg [7:0] data = 0, earlier_data = 0, answer = 0;
  reg [1:0] writing = 0;
  reg [3:0] reading = 0;
  wire [7:0] read_data, settings;
  always @(posedge usb_clk) begin
    {earlier_address, address} <= {address, |usb_addr[20:15], usb_addr[14:0]};
    {earlier_data, data, answer} <= {data, usb_data, read_data};
    writing <= {writing[0], !usb_cen && !usb_wrn};
    reading <= {reading[2:0], !usb_rdn};
  end
  assign usb_data = |reading ? answer : 8'bz;

  // A write lasts several cycles. It counts once, with the data of its last.
  wire write = writing[1] && (!writing[0] || address != earlier_address);
  wire clk, unused_busy;
  wire unused = &settings[7:5];
  register_file #(7) registers (
      usb_clk, writing[1] ? earlier_address : address, write, earlier_data, read_data, unused_busy, settings, led,
      clk, usb_trigger, tio_trigger
  );

  // As in the vendor's designs, the switches choose unless bit 0 of CLKSETTINGS is set.
  wire external = settings[0] ? settings[2:1] == 2'b10 : j16_sel;
  wire forwarded = settings[0] ? settings[4:3] == 2'b01 : k16_sel;
`ifdef SYNTHESIS
  BUFGMUX_CTRL clock_choice (.I0(pll_clk1), .I1(tio_clkin), .S(external), .O(clk));
  ODDR clock_output (.C(clk), .CE(forwarded), .D1(1'b1), .D2(1'b0), .R(1'b0), .S(1'b0), .Q(tio_clkout));
`else
  assign clk = external ? tio_clkin : pll_clk1;
  assign tio_clkout = clk && forwarded;
`endif
endmodule
