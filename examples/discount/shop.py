import sys


def discount(price: int) -> int:
    return price - price // 10 if price >= 100 else price


if __name__ == "__main__":
    print(discount(int(sys.argv[1])))
