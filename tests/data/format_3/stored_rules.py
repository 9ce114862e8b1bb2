import lcrlib as lcr


def jackpot(table, throw):
    lcr.pay(table, throw)
    if throw.C == 3:
        table.chips[table.seat] += table.center
        table.center = 0


def moody(table, throw):
    lcr.pay(table, throw)
    if throw.W:
        table.direction = -table.direction
    table.dots[table.seat] = min(throw.H, 1)
    table.streak = table.streak + 1 if throw.C else 0
    if table.streak == 3 and table.winner < 0:
        table.winner = table.chips.argmax()


def swapped(table, throw):
    throw.L, throw.R = throw.R, throw.L
    lcr.pay(table, throw)


VARIANTS = {
    "jackpot": lcr.Variant(5, jackpot),
    "moody": lcr.Variant(
        3, moody, chips=(2, 1, 1), faces="LLCRWH", memory={"streak": 0, "dots": [0, 0, 0]}
    ),
    "swapped": lcr.Variant(4, swapped, chips=2, faces={"L": 0.4, "C": 0.2, "R": 0.1, "H": 0.3}),
}
