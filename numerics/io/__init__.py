"""Files and the terminal: `tables` and `numerals` read what people save, `files` writes, `progress` shows a bar."""
