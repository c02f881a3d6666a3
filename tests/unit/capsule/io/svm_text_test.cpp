#include "capsule/io/svm_text.hpp"

#include <gtest/gtest.h>

#include <clocale>
#include <cstdlib>

#include "support/scratch.hpp"

namespace tracta::testing {
namespace {

/// The command never sets a locale, but a program that calls the library may.
TEST(SvmText, IsReadAlikeUnderAGermanLocale) {
  const Scratch folder;
  // Not a name in locale.alias, such as "german", which setlocale would replace.
  const std::string make_locale = "localedef -i de_DE -f ISO-8859-1 '" + (folder / "comma").string() + "'";
  ASSERT_EQ(std::system(make_locale.c_str()), 0);  // NOLINT(bugprone-command-processor)
  const Path libsvm = folder.write("a",
                                   "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 1\n"
                                   "rho 0.25\nlabel 1 -1\nSV\n1.5 2:0.75 \n");
  const Path svmlight = folder.write("b", "SVM-light\n2\n3\n0.5\n1\n1\n#\n2\n9\n2\n0.25\n1.5 2:0.75 #\n");

  setenv("LOCPATH", (folder / "").c_str(), 1);
  ASSERT_NE(std::setlocale(LC_NUMERIC, "comma"), nullptr);
  EXPECT_EQ(std::strtod("0.5", nullptr), 0);
  for (const Path& path : {libsvm, svmlight}) {
    const Svm svm = capsule::read_svm_text(path, {});
    EXPECT_EQ(svm.gamma, 0.5);
    EXPECT_EQ(svm.rho, 0.25);
    EXPECT_EQ(svm.coefficients, std::vector{1.5});
    EXPECT_EQ(svm.values, std::vector{0.75});
  }
  std::setlocale(LC_NUMERIC, "C");
  unsetenv("LOCPATH");
}

}  // namespace
}  // namespace tracta::testing
