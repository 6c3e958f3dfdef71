#include <filesystem>
#include <fstream>
#include <string>

int main() {
    std::string line;
    std::ifstream in("assets/hello.txt");
    auto entries = std::distance(std::filesystem::recursive_directory_iterator("assets/sub"), {});
    return !(std::getline(in, line) && line == "hello world" && in.seekg(0, std::ios::end).tellg() == 12 && entries == 3);
}
