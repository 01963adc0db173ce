"""``python -m eigenlips``, for installs whose scripts folder is not on the PATH."""

from eigenlips.cli import main

if __name__ == "__main__":
    main()
