# Writes each of FILES to OUTPUT as a C++ initialiser: its path below ROOT, and its text.
set(entries "")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH name "${ROOT}" "${file}")
  file(READ "${file}" text)
  string(APPEND entries "{\"${name}\", R\"page_file(${text})page_file\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${entries}")
