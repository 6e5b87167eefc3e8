package profile

import (
	"net/netip"
	"strings"
)

// span is a range of addresses.
type span struct{ first, last netip.Addr }

// spansIn reads addresses, CIDRs and ranges such as a-b, with commas between them. It passes over anything else.
func spansIn(text string) (spans []span) {
	for word := range strings.SplitSeq(strings.ReplaceAll(text, " ", ""), ",") {
		from, to, isRange := strings.Cut(word, "-")
		first, _ := netip.ParseAddr(from)
		last := first
		if prefix, err := netip.ParsePrefix(word); err == nil {
			first = prefix.Masked().Addr()
			bytes := first.AsSlice()
			for bit := prefix.Bits(); bit < first.BitLen(); bit++ {
				bytes[bit/8] |= 0x80 >> (bit % 8)
			}
			last, _ = netip.AddrFromSlice(bytes)
		} else if isRange {
			last, _ = netip.ParseAddr(to)
		}
		if first.IsValid() && last.IsValid() {
			spans = append(spans, span{first, last})
		}
	}
	return spans
}

// lies reports whether an address of a value lies wholly inside one of some ranges, or else whether one lies wholly inside none.
func (t *trial) lies(inside bool, v value, ranges answer) (result truth) {
	for _, own := range spansIn(v.Text()) {
		within, _ := t.anyOf(ranges, func(operand value) truth {
			if why := operand.unknown(); why != nil {
				return t.doubt(why)
			}
			for _, other := range spansIn(operand.Text()) {
				if !own.first.Less(other.first) && !other.last.Less(own.last) {
					return yes
				}
			}
			return no
		})
		if !inside && (ranges.values != nil || ranges.open != nil) {
			within = within.not()
		}
		result = max(result, within)
	}
	return result
}
