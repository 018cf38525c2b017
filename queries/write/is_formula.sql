-- Whether a spreadsheet would run this text. Words such as -ing and @user are left alone.
(left($text, 1) IN ('=', '+', '-', '@') AND regexp_matches($text, '(?s)^(=.|[-+@].*[^\pL\pM\pN_.-])'))
