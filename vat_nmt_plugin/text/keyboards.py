"""Which letter keys touch, on the usual keyboard of each language."""

from functools import cache

from .languages import base_language, script_of

# The three rows of letters, as xkeyboard-config 2.35 has them. A space is a key without a letter.
LAYOUTS = {
    "en": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "de": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "fr": ("azertyuiop", "qsdfghjklmù", "wxcvbn"),
    "ar": ("ضصثقفغعهخحجد", "شسيبلاتنمكط", "ئءؤر ىةوزظ"),
    "be": ("йцукенгшўзх", "фывапролджэ", "ячсмітьбю"),
    "bg": (" уеишщксдзц", "ьяаожгтнвмч", "юйъэфхпрлб"),
    "cs": ("qwertzuiopú", "asdfghjklů", "yxcvbnm"),
    "da": ("qwertyuiopå", "asdfghjklæø", "zxcvbnm"),
    "el": (" ςερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"),
    "es": ("qwertyuiop", "asdfghjklñ", "zxcvbnm"),
    "et": ("qwertyuiopüõ", "asdfghjklöä", "zxcvbnm"),
    "fa": ("ضصثقفغعهخحجچ", "شسیبلاتنمکگ", "ظطزرذدپو"),
    "fi": ("qwertyuiopå", "asdfghjklöä", "zxcvbnm"),
    "he": ("  קראטוןםפ", "שדגכעיחלךף", "זסבהנמצתץ"),
    "hi": ("     बहगदजड", "     परकतचट", "  मनवलस  य"),
    "hr": ("qwertzuiopšđ", "asdfghjklčć", "yxcvbnm"),
    "hu": ("qwertzuiopőú", "asdfghjkléá", "yxcvbnm"),
    "hy": ("ճփբսմուկըթծց", "ջվգեանիտհպր", "ժդչյզլքխշռ"),
    "it": ("qwertyuiopè", "asdfghjklòà", "zxcvbnm"),
    "ka": ("ქწერტყუიოპ", "ასდფგჰჯკლ", "ზხცვბნმ"),
    "kk": ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    "mk": ("љњертѕуиопшѓ", "асдфгхјклчќ", "зџцвбнм"),
    "nb": ("qwertyuiopå", "asdfghjkløæ", "zxcvbnm"),
    "pt": ("qwertyuiop", "asdfghjklçº", "zxcvbnm"),
    "ro": ("qwertyuiopăî", "asdfghjklșț", "zxcvbnm"),
    "ru": ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"),
    "sk": ("qwertzuiopúä", "asdfghjklô", "yxcvbnm"),
    "sl": ("qwertzuiopšđ", "asdfghjklčć", "yxcvbnm"),
    "sr": ("љњертзуиопшђ", "асдфгхјклчћ", "жџцвбнм"),
    "sv": ("qwertyuiopå", "asdfghjklöä", "zxcvbnm"),
    "th": (" ไำพะ  รนยบล", "ฟหกดเ  าสวง", "ผปแอ  ทมใฝ"),
    "tr": ("qwertyuıopğü", "asdfghjklşi", "zxcvbnmöç"),
    "uk": ("йцукенгшщзхї", "фівапролджє", "ячсмитьбю"),
}
_TYPED_ON = {
    "en": ("af", "ca", "id", "lv", "ms", "nl", "pl", "sw", "tl", "vi"),
    "nb": ("nn", "no"),
    "hr": ("bs",),
    "hi": ("mr", "ne"),
}
# Each row is set off to the right of the one above it.
_TOUCHING = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))


@cache
def layout_of(lang: str) -> str | None:
    """`de` for de, DE, de_CH and deu. None too where the code names another script."""
    code = base_language(lang)
    code = next((layout for layout, users in _TYPED_ON.items() if code in users), code)
    return code if code in LAYOUTS and script_of(lang) == script_of(code) else None


@cache
def neighbours(layout: str) -> dict[str, list[str]]:
    keys = {}
    for y, row in enumerate(LAYOUTS[layout]):
        keys.update({(y, x): key for x, key in enumerate(row) if key != " "})
    touching = {}
    for (y, x), key in keys.items():
        places = [(y + down, x + right) for down, right in _TOUCHING]
        if near := [keys[place] for place in places if place in keys]:
            touching[key] = near
    return touching
