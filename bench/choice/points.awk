# Expands the suite into lines "PROGRAM SIZE ARGUMENT...", for each of `sizes`. A size that gives the
# same arguments as the next one is left out.
!/^#/ && NF && (only == "" || index(" " only " ", " " $1 " ")) {
    count = split(sizes, size, " ")
    for (k = 1; k <= count && size[k] + 0 <= $4 + 0; k++) {
        arguments[k] = ""
        for (field = 5; field <= NF; field++) {
            value = $field
            if (split($field, part, ":") == 2) {
                value = size[k] / part[2]
                value = int(0.5 + (part[1] ? value ^ (1 / part[1]) : log(value) / log(4)))
                least = part[1] == 1 ? 1 : 3
                value = value < least ? least : value
            }
            arguments[k] = arguments[k] sprintf(" %d", value)
        }
    }
    arguments[k] = ""
    for (last = k; k > 1; k--)
        if (arguments[last - k + 1] != arguments[last - k + 2])
            printf "%s %d%s\n", $1, size[last - k + 1], arguments[last - k + 1]
}
