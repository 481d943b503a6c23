# Draws the samples as SVG: for each program, time against size on logarithmic axes.
function x_of(size) { return left + (log(size) / log(10) - 1) / 7 * width }
function y_of(time,    decades) {
    decades = log(time > 1e-8 ? time : 1e-8) / log(10) + 8
    return top + height - (decades < 8 ? decades : 8) / 8 * height
}

function text(x, y, anchor, words, fill) {
    printf "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\"%s>%s</text>\n", x, y, anchor, fill ? " fill=\"" fill "\"" : "", words
}

function curve(name, side, values, style,    k, key, path) {
    for (k = 1; k <= count[name]; k++)
        if ((key = name SUBSEP size[name, k] SUBSEP side) in values)
            path = path sprintf(" %d,%d", x_of(size[name, k]), y_of(values[key]))
    if (path != "")
        printf "<polyline points=\"%s\" stroke=\"%s\"%s/>\n", substr(path, 2), colour[side], style
}

function fastest(name, at, values,    k, best) {
    for (k = 1; k <= 3; k++)
        if ((name, at, sides[k]) in values && (best == "" || values[name, at, sides[k]] < values[name, at, best]))
            best = sides[k]
    return best
}

# A bar whose colour changes at each crossover.
function strip(name, y, values, is_choice,    k, at, side, from, to) {
    for (k = 1; k <= count[name]; k++) {
        at = size[name, k]
        side = is_choice ? chosen[name, at] : fastest(name, at, values)
        from = k > 1 ? (x_of(size[name, k - 1]) + x_of(at)) / 2 : left
        to = k < count[name] ? (x_of(at) + x_of(size[name, k + 1])) / 2 : x_of(at)
        if (side != "")
            printf "<path d=\"M%d %dH%d\" stroke=\"%s\"/>\n", from, y, to, colour[side]
    }
}

function panel(name, number,    k) {
    left = 44 + number % columns * (width + 14)
    top = 76 + int(number / columns) * (height + 62)
    printf "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#f4f4f4\"/>\n", left, top, width, height
    text(left, top - 4, "start", name)
    for (k = 2; k <= 8; k += 3)
        text(x_of(10 ^ k), top + height + 33, k == 8 ? "end" : "middle", "1e" k)
    for (k = 0; k < 3 && number % columns == 0; k++)
        text(left - 4, y_of(1000 ^ (k - 2)) + 4, "end", k == 0 ? "1 us" : k == 1 ? "1 ms" : "1 s")
    print "<g fill=\"none\" stroke-width=\"1.5\">"
    for (k = 1; k <= 3; k++) {
        curve(name, sides[k], measured, "")
        curve(name, sides[k], modelled, " stroke-dasharray=\"2 3\"")
    }
    print "</g><g stroke-width=\"5\">"
    strip(name, top + height + 5, measured, 0)
    strip(name, top + height + 11, modelled, 0)
    strip(name, top + height + 17, measured, 1)
    print "</g>"
}

BEGIN {
    width = 150; height = 100; columns = 6
    split("original threads device", sides, " ")
    colour["original"] = "#555"; colour["threads"] = "#0072b2"; colour["device"] = "#d55e00"
}

$3 == "auto" {
    if (!count[$1])
        names[programs++] = $1
    size[$1, ++count[$1]] = $2
    chosen[$1, $2] = $5
}

$3 == $5 && (!(($1, $2, $3) in measured) || $4 < measured[$1, $2, $3]) { measured[$1, $2, $3] = $4 }

NF > 6 {
    modelled[$1, $2, "original"] = $7
    modelled[$1, $2, "device"] = $9
    if ($NF > 0)
        modelled[$1, $2, "threads"] = $8
}

END {
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"11\">\n", 44 + columns * (width + 14), 60 + int((programs + columns - 1) / columns) * (height + 62)
    print "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
    text(44, 18, "start", "Time of one warm call against size: measured (solid) and predicted by the formula alone (dotted).")
    text(44, 34, "start", "The bars change colour at the crossovers. From the top: the fastest side as measured, as predicted, and the side that auto mode chose.")
    for (k = 1; k <= 3; k++)
        text(44 + 70 * (k - 1), 50, "start", sides[k], colour[sides[k]])
    for (k = 0; k < programs; k++)
        panel(names[k], k)
    print "</svg>"
}
